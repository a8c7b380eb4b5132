import { and, eq } from "drizzle-orm";
import type { Approval, Decision } from "../../../contract/approvals.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import type { Database } from "../../../storage/database.ts";
import { auditEntry, type LedgerEntry } from "../../ledger/entries.ts";
import type { Answer, Question, Wait } from "../../tools/tool.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import type { RunLog } from "../steps/log.ts";
import { appendStep, inAttempt, wake } from "../steps/record.ts";
import { grants } from "../steps/schema.ts";
import type { ApprovalVerdict, RunState } from "../steps/steps.ts";
import {
  type ApprovalState,
  approvalFor,
  approvalId,
  approvalsOf,
  approvalView,
  expiryOf,
  pendingApprovals,
  runOfApproval,
} from "./state.ts";

/**
 * Asks a person once, and returns their answer or a wait. An approval applies only to the exact input and definition
 * that they saw: if either has changed since, they are asked again.
 */
export function askPerson(
  runtime: Runtime,
  attempt: Attempt,
  key: string,
  question: Question,
): Answer | { wait: Wait } {
  const { run } = attempt;
  return inAttempt(runtime, attempt, () => {
    let state = approvalFor(run.steps, key);
    if (state && !state.decision && runtime.clock.now() >= expiryOf(state))
      state = recordDecision(runtime, run, state, { status: "expired" });
    const isRefused = state?.decision?.status === "denied" || state?.decision?.status === "expired";
    if (state && !isRefused && !isSameQuestion(state.request.question, question)) {
      if (!state.decision) recordDecision(runtime, run, state, { status: "void" });
      state = undefined;
    }
    state ??= requestApproval(runtime, run, key, question);

    const what = question.kind === "question" ? "an answer" : `approval of ${question.tool}`;
    return state.decision ?? { wait: { reason: "approval", message: `Waiting for ${what}.`, until: expiryOf(state) } };
  });
}

const isSameQuestion = (a: Question, b: Question) =>
  a.definition === b.definition && JSON.stringify(a.input) === JSON.stringify(b.input);

function requestApproval(runtime: Runtime, run: RunState, key: string, question: Question): ApprovalState {
  const { agent, files, clock, ledger } = runtime;
  const expiresAt = clock.now() + Math.ceil(files.spec.approval_timeout_s * 1000);
  const state = { request: appendStep(runtime, run, { kind: "approval.requested", key, question, expiresAt }) };
  const { id, tool, input, risk, why, expires_at } = publishApproval(runtime, run, state);
  const subject = JSON.stringify(input).slice(0, 1000).toWellFormed();
  runtime.raise({
    id: `approval.requested/${id}`,
    type: "approval.requested",
    agent,
    run_id: run.record.id,
    message:
      question.kind === "question"
        ? `${agent} asks: ${subject}`
        : `${agent} needs approval for ${tool}, as ${why}: ${subject}`,
    data: { approval_id: id, tool, risk, expires_at },
  });
  void ledger.flush();
  return state;
}

function recordDecision(
  runtime: Runtime,
  run: RunState,
  pending: ApprovalState,
  verdict: ApprovalVerdict,
): ApprovalState {
  const { agent, now } = runtime;
  const { request } = pending;
  const decision = appendStep(runtime, run, { kind: "approval.decided", request: request.seq, ...verdict });
  const state = { ...pending, decision };
  const { status, by = "holdfast", reason, always } = verdict;
  const approval_id = approvalId(run.record.id, state);
  const details = { approval_id, run_id: run.record.id, tool: request.question.tool, reason, always };
  const audit = status === "void" ? {} : auditEntry({ actor: by, action: `approval.${status}`, agent, details }, now());
  publishApproval(runtime, run, state, audit);
  return state;
}

function publishApproval(
  { agent, ledger }: Pick<Runtime, "agent" | "ledger">,
  run: RunState,
  state: ApprovalState,
  audit?: LedgerEntry,
): Approval {
  const approval = approvalView(run, agent, state);
  const { id, run_id, status } = approval;
  ledger.add({
    approval: { id, revision: run.nextSeq, agent, run_id, status, approval, created_at: state.request.at },
    ...audit,
  });
  return approval;
}

/** Voids a run's pending approvals, or those whose key passes the test. Call it in a transaction. */
export function voidApprovals(runtime: Runtime, run: RunState, test = (_key: string) => true): void {
  for (const state of pendingApprovals(run.steps))
    if (test(state.request.key)) recordDecision(runtime, run, state, { status: "void" });
}

/** Extends a run's pending approvals by the length of a pause. Call it in a transaction. */
export function extendApprovals(runtime: Runtime, run: RunState, ms: number): void {
  for (const state of pendingApprovals(run.steps)) {
    const step = { kind: "approval.extended", request: state.request.seq, expiresAt: expiryOf(state) + ms } as const;
    publishApproval(runtime, run, { ...state, extension: appendStep(runtime, run, step) });
    // The run then waits again, until the new expiry.
    wake(runtime, run.record.id);
  }
}

function findApproval(log: RunLog, id: string): { run: RunState; state: ApprovalState } {
  const run = log.load(runOfApproval(id));
  const state = run && approvalsOf(run.steps).find((candidate) => approvalId(run.record.id, candidate) === id);
  if (run && state) return { run, state };
  throw new HoldfastError("not_found", "There is no approval with that id. GET /v1/approvals lists them.");
}

export function readApproval(runtime: Pick<Runtime, "agent" | "log">, id: string): Approval {
  const { run, state } = findApproval(runtime.log, id);
  return approvalView(run, runtime.agent, state);
}

/** Records a person's decision and wakes the run. Nothing is awaited before it is stored, so the first one wins. */
export async function decideApproval(runtime: Runtime, id: string, decision: Decision, by: string): Promise<Approval> {
  const { run, state } = findApproval(runtime.log, id);
  const isLate = !state.decision && runtime.clock.now() >= expiryOf(state);
  let verdict: ApprovalVerdict | undefined;
  if (!state.decision) verdict = isLate ? { status: "expired" } : verdictOf(state.request.question, decision, by);

  const settled = runtime.db.transaction(() => {
    if (!verdict) return state;
    if (verdict.always) addGrant(runtime.db, run, state.request.question);
    wake(runtime, run.record.id);
    return recordDecision(runtime, run, state, verdict);
  });
  await runtime.ledger.flush();

  const approval = approvalView(run, runtime.agent, settled);
  if (verdict && !isLate) return approval;
  const who = approval.decided_by ? ` by ${approval.decided_by}` : "";
  throw new HoldfastError(
    "already_decided",
    `This approval is already ${approval.status}${who}. Nothing has changed.`,
    approval,
  );
}

function verdictOf(question: Question, { decision, reason, answer, always }: Decision, by: string): ApprovalVerdict {
  if (decision === "deny") {
    if (always)
      throw new HoldfastError(
        "invalid_request",
        "`always` is for approving. To deny a tool permanently, add it to `deny` in agent.yaml.",
      );
    return { status: "denied", by, reason };
  }
  if (question.kind !== "question")
    return { status: "approved", by, reason, always: always && question.ground !== undefined };
  if ((answer ?? reason)?.trim()) return { status: "approved", by, reason: answer ?? reason };
  throw new HoldfastError("invalid_request", "This is a question. Approve it with an `answer`, or deny it.");
}

// A grant records an approval with `always`. It lasts for the session, or for the run if there is no session.

/** A sub-agent has no session of its own, and shares the grants of its parent's. */
function grantScope({ record, request }: RunState): string {
  const session = request.session ?? request.scope?.session;
  return session ? `session/${session}` : `run/${record.id}`;
}

function addGrant(db: Database, run: RunState, question: Question): void {
  const { tool, definition = "", ground: approvalReason = "" } = question;
  db.insert(grants)
    .values({ scope: grantScope(run), tool, definition, approvalReason })
    .onConflictDoNothing()
    .run();
}

/** The approval reasons that `always` has waived for the tool's current definition. */
export function grantedReasons(db: Database, run: RunState, tool: string, definition: string): string[] {
  const matching = and(eq(grants.scope, grantScope(run)), eq(grants.tool, tool), eq(grants.definition, definition));
  const rows = db.select().from(grants).where(matching).all();
  return rows.map(({ approvalReason }) => approvalReason);
}

export function deleteGrants(db: Database, session: string): void {
  db.delete(grants)
    .where(eq(grants.scope, `session/${session}`))
    .run();
}
