import type { AgentSpec } from "../../config/agent-spec.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { derivedId, ownedId } from "../../storage/ids.ts";
import { inheritedFields, isUnattended, type WithFeatureHooks } from "../hooks.ts";
import type { ChildWork, PriorCall } from "../tools/tool.ts";
import { subagentTools } from "../tools/toolbox.ts";
import { helperBatch } from "./batches/helper-request.ts";
import { specOf } from "./pins.ts";
import type { ChildRequest, RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import type { Attempt } from "./scheduling/attempt.ts";
import { allTools } from "./setup.ts";
import { callsMade, childAt, childrenOf, childWithId, payersOf, priorCallsOf } from "./steps/queries.ts";
import { appendStep, inAttempt, publishRun, wake } from "./steps/record.ts";
import { type ChildReport, lastOf, type RunState } from "./steps/steps.ts";
import { costOfTree, outputOf } from "./steps/view.ts";

export interface ChildPlan {
  id: string;
  agent: string;
  ref: string;
  request: RunRequest;
}

/** A child's id derives from the step that makes it, so a resumed parent finds it again. */
export const childId = (agent: string, parentId: string, ref: string): string =>
  ownedId(agent, derivedId(`${parentId}/${ref}`));

/** A fork's copy of a run names the original's children, which are not its own. */
export const childrenStartedBy = ({ record, steps }: RunState) =>
  childrenOf(steps).flatMap(({ start }) => (start.id === childId(start.agent, record.id, start.ref) ? start : []));

export function planChildRun(runtime: WithFeatureHooks, parent: RunState, ref: string, child: ChildRequest): ChildPlan {
  const { agent = runtime.agent, ...own } = child;
  const { delegationsLeft, privateTo, trial } = parent.request;

  const ancestors = [...payersOf(parent, runtime.agent)];
  const unattended = isUnattended(runtime, parent.request) || undefined;
  const pin = agent === runtime.agent && own.task.kind === "conversation" ? parent.request.pin : undefined;
  const defaults = { session: null, ancestors, delegationsLeft, privateTo, pin, trial, unattended };
  const request = { ...defaults, ...inheritedFields(runtime, parent, "child"), ...own };
  return { id: childId(agent, parent.record.id, ref), agent, ref, request };
}

/** The child that a tool call or a batch makes. Throws if the run may not make it. */
export function planChildWork(runtime: Runtime, parent: RunState, ref: string, work: ChildWork): ChildPlan {
  const { request } = parent;
  const spec = specOf(runtime, request);
  const conversation = request.task.kind === "conversation" ? request.task : undefined;
  const delegationsLeft = request.delegationsLeft ?? spec.max_delegation_depth;
  const priorCalls = priorCallsOf(parent);
  const plan = (child: ChildRequest) => planChildRun(runtime, parent, ref, { delegationsLeft, ...child });
  const inherited = { kind: "conversation", write_captures: conversation?.write_captures } as const;

  switch (work.kind) {
    case "helpers": {
      // A batch is not pinned, because its model is the only thing that a pin affects.
      const model = work.options.model ?? (request.pin && (spec.helper_model ?? spec.model));
      return plan({ trigger: "helper", task: { ...helperBatch(work.options), model, addsThinking: true } });
    }
    case "subagent": {
      const tools = [...subagentTools(spec, work.name, allTools(runtime, spec)).keys()].filter(
        (name) => conversation?.tools?.includes(name) ?? true,
      );
      const task = { ...inherited, input: work.input, subagent: work.name, tools };
      return plan({ trigger: "subagent", task, scope: scopeOf(request), priorCalls });
    }
    case "delegate":
      checkDelegation(work.agent, { agent: runtime.agent, spec, delegationsLeft });
      return plan({
        agent: work.agent,
        trigger: "delegate",
        task: { ...inherited, input: work.input },
        delegationsLeft: delegationsLeft - 1,
        priorCalls: withUnknownOutcome(priorCalls),
      });
  }
}

/** Delegates and parents share only these calls, so that delegating again repeats no side effect without approval. */
function withUnknownOutcome(calls: PriorCall[]): PriorCall[] | undefined {
  const unknown = calls.filter(({ status }) => status === "unknown");
  return unknown.length > 0 ? unknown : undefined;
}

export const scopeOf = ({ scope, session }: RunRequest) => ({ session, ...scope });

export function checkDelegation(
  target: string,
  { agent, spec, delegationsLeft }: { agent: string; spec: AgentSpec; delegationsLeft: number },
): void {
  if (target === agent) throw new HoldfastError("self_delegation", `${agent} cannot delegate to itself.`);
  if (!spec.delegates.includes(target)) {
    const roster =
      spec.delegates.length > 0
        ? `It may delegate to: ${spec.delegates.join(", ")}.`
        : "Add it to `delegates` in agent.yaml.";
    throw new HoldfastError("not_in_roster", `${target} is not in the roster of ${agent}. ${roster}`);
  }
  if (delegationsLeft < 1) {
    throw new HoldfastError(
      "nested_delegation",
      "This run is itself a delegate, nested as deeply as `max_delegation_depth` of the first agent allows. Do the work here.",
    );
  }
}

/** Call it in a transaction. */
export function spawnChild(runtime: Runtime, parent: RunState, { id, agent, ref, request }: ChildPlan): void {
  appendStep(runtime, parent, { kind: "child.started", id, agent, ref, trigger: request.trigger });
  runtime.agents.send({ kind: "spawn", id, order: request }, agent);
}

/** Starts the child with this `ref`, unless it has been started. Returns its report once it has ended. */
export function followChild(
  runtime: Runtime,
  attempt: Attempt,
  ref: string,
  plan: () => ChildPlan,
): ChildReport | undefined {
  const child = childAt(attempt.run.steps, ref);
  if (child) return child.report;
  const planned = plan();
  inAttempt(runtime, attempt, () => spawnChild(runtime, attempt.run, planned));
  return undefined;
}

/** Sends the same message to each child that has not ended. It follows the child's `spawn`, so it cannot arrive first. */
export function notifyChildren(
  { agents }: Pick<Runtime, "agents">,
  parent: RunState,
  kind: "cancel" | "reconsider" | "supersede",
): void {
  for (const { start, report } of childrenOf(parent.steps))
    if (!report) agents.send({ kind, run: start.id }, start.agent);
}

export function sendReport({ agents }: Pick<Runtime, "agents">, request: RunRequest, report: ChildReport): void {
  const [parent] = request.ancestors;
  if (parent) agents.send({ kind: "report", parent: parent.run, report }, parent.agent);
}

/** Reports a run's result, and its cost so far, to its parent. */
export function reportToParent(runtime: Pick<Runtime, "agents">, run: RunState): void {
  const end = lastOf(run.steps, "run.ended");
  if (!end || run.request.ancestors.length === 0) return;
  const { status, error } = end;
  const made = callsMade(run.steps);
  const calls = run.request.trigger === "delegate" ? withUnknownOutcome(made) : run.request.priorCalls && made;
  sendReport(runtime, run.request, {
    id: run.record.id,
    revision: run.nextSeq,
    status,
    error,
    output: outputOf(run),
    ...costOfTree(run.steps),
    calls,
  });
}

/** A report may arrive after the parent's own end, and then the cost is passed further up. */
export function receiveReport(runtime: Runtime, parentId: string, report: ChildReport): void {
  const parent = runtime.log.load(parentId);
  const child = parent && childWithId(parent.steps, report.id);
  if (!parent || !child || (child.report && child.report.revision >= report.revision)) return;
  runtime.db.transaction(() => {
    appendStep(runtime, parent, { kind: "child.reported", ...report });
    publishRun(runtime, parent);
    reportToParent(runtime, parent);
    wake(runtime, parentId);
  });
}
