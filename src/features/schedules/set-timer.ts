import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { defineTool, isMainAgentRun } from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { YEAR_S } from "./config.ts";
import { timersOf } from "./timers.ts";
import { parseInstant } from "./timing.ts";

const refuse = (message: string) => new HoldfastError("invalid_tool_input", message);

export const setTimer = defineTool({
  name: "set_timer",
  description:
    "Wakes you once, later, with `input` as the message of a new run. Give `in_s` or `at`. That run may not see this conversation, so put all that it needs in `input`.",
  risk: "reversible_write",
  writes: "other",
  offered: "ifListed",
  input: z.strictObject({
    input: z.string().trim().min(1).max(10_000).describe("What you will be told when the timer fires"),
    in_s: z.number().optional().describe("Seconds from now"),
    at: z
      .string()
      .optional()
      .describe("Such as 2030-01-31T09:00, in the time zone that you were told, or with an offset"),
  }),
  async run({ input, in_s, at }, { key, runId, spec, now, signal }, host) {
    const timers = timersOf(host);
    const { timezone } = await host.settings.current();
    signal.throwIfAborted();
    const id = derivedId(key);
    if (timers.find(id)) return `Timer ${id} is set.`;

    const request = host.runs.get(runId)?.request;
    if (!request || !isMainAgentRun(request.task))
      throw new HoldfastError("denied", "A sub-agent cannot set a timer. Say in your answer that one is needed.");
    if ((in_s === undefined) === (at === undefined)) throw refuse("Give exactly one of `in_s` and `at`.");
    const from = now();
    const dueAt = in_s === undefined ? parseInstant(at?.trim() ?? "", timezone) : from + Math.ceil(in_s * 1000);
    if (dueAt === undefined) throw refuse("Write `at` as a real date and a time, such as 2030-01-31T09:00.");
    const { min_delay_s } = spec.timers;
    if (dueAt < from + min_delay_s * 1000 || dueAt > from + YEAR_S * 1000)
      throw refuse(`A timer must be from ${min_delay_s} s to a year away. It is now ${isoTime(from)}.`);

    timers.add({ id, dueAt, input, session: request.session, setBy: runId });
    return `Timer ${id} is set for ${isoTime(dueAt)}.`;
  },
});
