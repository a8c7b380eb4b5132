import type { Approval } from "../contract/approvals.ts";
import { isoTime } from "../storage/paging.ts";
import { type Logged, type RunState, stepsOf } from "./steps.ts";

export interface ApprovalState {
  request: Logged<"approval.requested">;
  decision?: Logged<"approval.decided">;
}

export function approvalsOf(steps: readonly Logged[]): ApprovalState[] {
  const decisions = new Map(stepsOf(steps, "approval.decided").map((decision) => [decision.request, decision]));
  return stepsOf(steps, "approval.requested").map((request) => ({ request, decision: decisions.get(request.seq) }));
}

/** The occasion on which a tool call asks. */
export const approvalKey = (kind: Approval["kind"], ref: string) => `${kind}-${ref}`;

/** The `ref` of the tool call that asked. For any other occasion it is that of no call. */
export const refOfApproval = ({ request }: ApprovalState): string =>
  request.key.replace(approvalKey(request.question.kind, ""), "");

/** The latest approval that was asked for on this occasion. */
export const approvalFor = (steps: readonly Logged[], key: string): ApprovalState | undefined =>
  approvalsOf(steps).findLast(({ request }) => request.key === key);

/** It holds its run's id, and so its agent's name. */
export const approvalId = (runId: string, { request }: ApprovalState): string => `${runId}.${request.seq}`;

export const runOfApproval = (id: string): string => id.slice(0, id.lastIndexOf("."));

export function approvalView({ head }: RunState, agent: string, state: ApprovalState): Approval {
  const { request, decision } = state;
  const { kind, tool, input, risk, why, ground } = request.question;
  return {
    id: approvalId(head.id, state),
    agent,
    run_id: head.id,
    session: head.session,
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
    expires_at: isoTime(request.expiresAt),
    decided_at: decision ? isoTime(decision.at) : null,
  };
}
