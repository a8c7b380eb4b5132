import type { Wait } from "../../tools/tool.ts";
import { openCalls } from "../steps/queries.ts";
import { type LoggedStep, stepsOf } from "../steps/steps.ts";

// A call to remote/NAME is sent by storing it. It stays open, across restarts, until a reply is stored beside it.

/** Among the signals of runs' statuses. No run's id is like it. */
export const NEW_REMOTE_CALL = "remote";

export const WAIT_FOR_PLAYER: Wait = {
  reason: "remote",
  message: "A person or program plays this model, and has not replied yet. See `holdfast remote --help`.",
  until: null,
};

export const replyTo = (steps: readonly LoggedStep[], start: LoggedStep<"model.started">) =>
  stepsOf(steps, "model.replied").find(({ callId }) => callId === start.callId);

export function openRemoteCall(steps: readonly LoggedStep[]) {
  const start = openCalls(steps).find(({ protocol }) => protocol === "remote");
  return start && { start, reply: replyTo(steps, start) };
}
