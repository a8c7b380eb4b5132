import type { Approval } from "./approvals.ts";
import type { Verdict } from "./review.ts";
import type { Run, ToolStatus, Usage, Waiting } from "./runs.ts";

interface Charged {
  call_id: string;
  usage: Usage;
  cost_usd: number;
  cost_estimated: boolean;
  /** In a batch of helpers, the prompt's position. */
  slot?: number;
  at: string;
}

/** `tool_call_id` is the `id` in the events of the tool call that needs the approval, if there is one. */
type ApprovalEvent = Approval & { tool_call_id?: string };

export type CompactionMethod = "bounded" | "cleared" | "summarised" | "dropped";

/** The `data` of each event, by name. Clients ignore names that they do not know. */
export interface EventData {
  /** `checked`: a review, a schema or a hook checks its answer, so the text that streams may be a draft. */
  "run.started": { id: string; agent: string; checked?: true; at: string };
  "run.waiting": Waiting & { at: string };
  "run.resumed": { at: string };
  /** The process died or the runtime failed; the run resumes from its last step. */
  "run.interrupted": { reason: string; at: string };
  "run.warning": { message: string; at: string };
  "model.started": { call_id: string; model: string; held_usd: number; slot?: number; at: string };
  "text.delta": { text: string };
  "thinking.delta": { text: string };
  /** Replaces the first delta after the `retention` setting has deleted them all. */
  "run.pruned": { message: string; at: string };
  "model.ended": Charged & { stop_reason: string };
  /** Discard the deltas since `model.started`. With `continues`, they were thinking and the same call continues. */
  "model.discarded": Charged & { reason: string; continues?: true };
  "tool.started": { id: string; name: string; input: unknown; at: string };
  "tool.ended": { id: string; name: string; status: ToolStatus; output: string; at: string };
  "approval.requested": ApprovalEvent;
  "approval.decided": ApprovalEvent;
  "hook.ran": { hook: string; action: "allow" | "deny" | "ask"; reason: string | null; changed: string[]; at: string };
  "review.ended": Verdict;
  /** A message was accepted. The model sees it at its next step. */
  "run.steered": { input: string; at: string };
  /** The history was compacted. Counts are estimates. `emergency`: the provider had rejected it as too long. */
  compacted: { method: CompactionMethod; tokens_before: number; tokens_after: number; emergency: boolean; at: string };
  "child.started": { id: string; agent: string; trigger: string; at: string };
  "run.ended": Run;
}

export type RunEvent = {
  [Name in keyof EventData]: { id: number; event: Name; data: EventData[Name] };
}[keyof EventData];
