import { dreamTask } from "../../learning/tasks.ts";
import type { Order } from "../../runs/steps.ts";
import type { ScheduleSpec } from "../../spec/config/schedules.ts";

/** What a slot starts. Nothing else about schedules knows which kind of run that is. */
export function orderOf(name: string, { input, dream, session, timeout_s, deliver }: ScheduleSpec): Order {
  return {
    task: dream
      ? dreamTask({ ...dream, instructions: input })
      : { kind: "conversation", input: input ?? `It is time for your scheduled work: ${name}.` },
    trigger: "cron",
    origin: name,
    session: session ?? null,
    ancestors: [],
    timeoutS: timeout_s,
    deliver,
  };
}

/** The schedule that started a run, if one did. */
export const scheduleOf = ({ trigger, origin }: Order): string | undefined => (trigger === "cron" ? origin : undefined);
