import type { Approval } from "../../../contract/approvals.ts";
import { isoTime } from "../../../storage/paging.ts";
import { projection } from "../steps/projection.ts";
import type { LoggedStep, RunState, Steps } from "../steps/steps.ts";

export interface ApprovalState {
  request: LoggedStep<"approval.requested">;
  /** The latest extension, if pauses have moved the expiry. */
  extension?: LoggedStep<"approval.extended">;
  decision?: LoggedStep<"approval.decided">;
}

/** Each approval is identified by the `seq` of its request. */
const approvalIndexOf = projection(
  () => ({ all: new Map<number, ApprovalState>(), latestByKey: new Map<string, number>(), pending: new Set<number>() }),
  ({ all, latestByKey, pending }, step: LoggedStep) => {
    if (step.kind === "approval.requested") {
      all.set(step.seq, { request: step });
      latestByKey.set(step.key, step.seq);
      pending.add(step.seq);
    } else if (step.kind === "approval.extended" || step.kind === "approval.decided") {
      const state = all.get(step.request);
      const change = step.kind === "approval.decided" ? { decision: step } : { extension: step };
      if (state) all.set(step.request, { ...state, ...change });
      if (change.decision) pending.delete(step.request);
    }
  },
);

export const approvalsOf = (steps: Steps): ApprovalState[] => [...approvalIndexOf(steps).all.values()];

export const approvalAt = (steps: Steps, seq: number): ApprovalState | undefined => approvalIndexOf(steps).all.get(seq);

export const pendingApprovals = (steps: Steps): ApprovalState[] =>
  [...approvalIndexOf(steps).pending].flatMap((seq) => approvalAt(steps, seq) ?? []);

export const expiryOf = ({ request, extension }: ApprovalState): number => (extension ?? request).expiresAt;

/** The key of an approval that a tool call requests. */
export const approvalKey = (kind: Approval["kind"], ref: string) => `${kind}-${ref}`;

/** The `ref` of the tool call that requested the approval. Matches no call if something else requested it. */
export const refOfApproval = ({ request }: ApprovalState): string =>
  request.key.replace(approvalKey(request.question.kind, ""), "");

/** The latest approval that was requested with this key. */
export const approvalFor = (steps: Steps, key: string): ApprovalState | undefined =>
  approvalAt(steps, approvalIndexOf(steps).latestByKey.get(key) ?? -1);

/** Contains the run's id, and therefore the agent's name. */
export const approvalId = (runId: string, { request }: ApprovalState): string => `${runId}.${request.seq}`;

export const runOfApproval = (id: string): string => id.slice(0, id.lastIndexOf("."));

export function approvalView({ record }: RunState, agent: string, state: ApprovalState): Approval {
  const { request, decision } = state;
  const { kind, tool, input, risk, why, ground } = request.question;
  return {
    id: approvalId(record.id, state),
    agent,
    run_id: record.id,
    session: record.session,
    kind,
    tool,
    input,
    risk,
    why,
    may_always: ground !== undefined,
    status: decision?.status ?? "pending",
    decided_by: decision?.by ?? null,
    reason: decision?.reason ?? null,
    created_at: isoTime(request.at),
    expires_at: isoTime(expiryOf(state)),
    decided_at: decision ? isoTime(decision.at) : null,
  };
}
