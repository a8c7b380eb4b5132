import type { Wait } from "../../tools/tool.ts";
import { openCalls } from "../steps/queries.ts";
import { type LoggedStep, stepsOf } from "../steps/steps.ts";

// A call to remote/NAME is sent by storing it. It stays open, across restarts, until a reply is stored beside it.

/** A key in `signals.status` that cannot collide with a run's id. */
export const NEW_REMOTE_CALL = "remote";

export const WAIT_FOR_PLAYER: Wait = {
  reason: "remote",
  message: "A person or program answers for this model, and has not replied yet. See `holdfast remote --help`.",
  until: null,
};

export const replyTo = (steps: readonly LoggedStep[], start: LoggedStep<"model.started">) =>
  stepsOf(steps, "model.replied").find(({ callId }) => callId === start.callId);

export function openRemoteCall(steps: readonly LoggedStep[]) {
  const start = openCalls(steps).find(({ protocol }) => protocol === "remote");
  return start && { start, reply: replyTo(steps, start) };
}
