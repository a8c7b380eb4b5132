import type { RunLog } from "../steps/log.ts";
import type { RunState } from "../steps/steps.ts";

/**
 * The `seq` of the first run of its session that is not in a run's history. That is its own, unless it replaces a
 * chat's message: then it is the `seq` of the run that first answered that message.
 */
export function historyEndOf(log: RunLog, { head, request }: Pick<RunState, "head" | "request">): number {
  const { chatMessage } = request;
  let end = head.seq;
  if (!chatMessage?.replaces || head.session === null) return end;
  for (const earlier of log.headsOfSession(head.session, { before: head.seq })) {
    const answered = log.requestOf(earlier).chatMessage;
    if (answered?.id !== chatMessage.id) continue;
    end = earlier.seq;
    if (!answered.replaces) break;
  }
  return end;
}
