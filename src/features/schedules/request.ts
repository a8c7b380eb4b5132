import type { RunRequest, Task } from "../../core/index.ts";
import { standingTask } from "../goals/index.ts";
import { dreamTask } from "../learning/index.ts";
import type { ScheduleSpec } from "./config.ts";

/** What a slot starts. Nothing else about schedules knows which kind of run that is. */
export function orderOf(name: string, schedule: ScheduleSpec): RunRequest {
  const { session, timeout_s, deliver } = schedule;
  return {
    task: taskOf(name, schedule),
    trigger: "cron",
    origin: name,
    session: session ?? null,
    ancestors: [],
    timeoutS: timeout_s,
    deliver,
  };
}

function taskOf(name: string, { input, dream, goal }: ScheduleSpec): Task {
  if (dream) return dreamTask({ ...dream, instructions: input });
  if (goal) return standingTask(input);
  return { kind: "conversation", input: input ?? `It is time for your scheduled work: ${name}.` };
}

/** The schedule that started a run, if one did. */
export const scheduleOf = ({ trigger, origin }: RunRequest): string | undefined =>
  trigger === "cron" ? origin : undefined;
