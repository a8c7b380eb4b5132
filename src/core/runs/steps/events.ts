import type { RunEvent } from "../../../contract/events.ts";
import { isoTime } from "../../../storage/paging.ts";
import { NO_CHARGE } from "../../budget/bounds.ts";
import { toDollars } from "../../budget/money.ts";
import type { WithFeatureHooks } from "../../hooks.ts";
import { type ApprovalState, approvalAt, approvalView, refOfApproval } from "../approvals/state.ts";
import { inputOf, toolCallAt } from "./queries.ts";
import type { CallEnd, FeatureStep, LoggedStep, RunState } from "./steps.ts";
import { viewOf, waitingOf } from "./view.ts";

const WAS_THINKING = "The text so far was the model's thinking.";
const PRUNED = "The text that this run streamed has been pruned, as `retention.events_days` says. Its answer is kept.";

/** Events are steps as the API shows them. An event's id is its step's number, so a replay is exact. */
export const eventsOf = (runtime: WithFeatureHooks, steps: LoggedStep[], run: RunState): RunEvent[] =>
  steps.flatMap((step) => eventOf(runtime, step, run) ?? []);

function eventOf(runtime: WithFeatureHooks, step: LoggedStep, run: RunState): RunEvent | undefined {
  const { agent, featureHooks } = runtime;
  const id = step.seq;
  const at = isoTime(step.at);
  const approvalOf = (state: ApprovalState) => ({
    ...approvalView(run, agent, state),
    tool_call_id: toolCallAt(run.steps, refOfApproval(state))?.id,
  });
  switch (step.kind) {
    case "run.started": {
      const { holdsNotes, screened, outputSchema } = step.setup ?? {};
      const checked = holdsNotes || screened || outputSchema ? true : undefined;
      return { id, event: step.kind, data: { id: run.record.id, agent, checked, at } };
    }
    case "run.waiting":
      return { id, event: step.kind, data: { ...waitingOf(step), at } };
    case "run.resumed":
      return { id, event: step.kind, data: { at } };
    case "run.interrupted":
      return { id, event: step.kind, data: { reason: step.reason, at } };
    case "run.warning":
      return { id, event: step.kind, data: { message: step.message, at } };
    case "model.started":
      return {
        id,
        event: step.kind,
        data: { call_id: step.callId, model: step.model, held_usd: toDollars(step.heldNanos), slot: step.slot, at },
      };
    case "text.delta":
    case "thinking.delta":
      return { id, event: step.kind, data: { text: step.text } };
    case "restart.delta": {
      const call = charged({ ...step, charge: NO_CHARGE });
      return { id, event: "model.discarded", data: { ...call, reason: WAS_THINKING, continues: true, at } };
    }
    case "pruned.delta":
      return { id, event: "run.pruned", data: { message: PRUNED, at } };
    case "model.ended":
      return { id, event: step.kind, data: { ...charged(step), stop_reason: step.stop, at } };
    case "model.discarded":
      return { id, event: step.kind, data: { ...charged(step), reason: step.message, at } };
    case "tool.started": {
      const call = toolCallAt(run.steps, step.ref);
      return call && { id, event: step.kind, data: { id: call.id, name: call.name, input: inputOf(call), at } };
    }
    case "tool.ended": {
      const call = toolCallAt(run.steps, step.ref);
      const { status, output } = step;
      return call && { id, event: step.kind, data: { id: call.id, name: call.name, status, output, at } };
    }
    case "approval.requested":
      return { id, event: step.kind, data: approvalOf({ request: step }) };
    case "approval.decided": {
      const state = approvalAt(run.steps, step.request);
      return state && { id, event: step.kind, data: approvalOf(state) };
    }
    case "hook.ran": {
      const { point: hook, action, reason = null, change } = step;
      return { id, event: step.kind, data: { hook, action, reason, changed: Object.keys(change), at } };
    }

    case "steered":
      return { id, event: "run.steered", data: { input: step.text, at } };
    case "compacted": {
      const { method, tokensBefore: tokens_before, tokensAfter: tokens_after } = step;
      const emergency = step.refusal !== undefined;
      return { id, event: step.kind, data: { method, tokens_before, tokens_after, emergency, at } };
    }
    case "child.started":
      return { id, event: step.kind, data: { id: step.id, agent: step.agent, trigger: step.trigger, at } };
    case "run.ended":
      // The run as it was then: a child that settles later must not change a replay.
      return {
        id,
        event: step.kind,
        data: viewOf(runtime, { ...run, steps: run.steps.filter(({ seq }) => seq <= id) }),
      };
    case "run.accepted":
    case "approval.extended":
    case "steering.heard":
    case "compaction.started":
    case "compaction.postponed":
    case "note":
    case "noted":
    case "model.replied":

    case "child.reported":
    case "batch.reserved":
    case "slot.failed":
      return undefined;
    default:
      return featureHooks.map((hook) => hook.eventOf?.(step satisfies FeatureStep)).find(Boolean);
  }
}

function charged({ callId, slot, charge: { usage, nanos, estimated } }: Omit<CallEnd, "model">) {
  return { call_id: callId, slot, usage, cost_usd: toDollars(nanos), cost_estimated: estimated };
}
