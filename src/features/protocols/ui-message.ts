import type { UIMessageChunk } from "ai";
import type { EventData } from "../../contract/events.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import type { Run } from "../../contract/runs.ts";
import { failureOfRun, type RunBlocker, type WatchEvent } from "./watch.ts";

/** Tells the client that it does not know these tools, and is not to run them. */
const SERVER_TOOL = { dynamic: true, providerExecuted: true };

export const errorChunk = ({ code, message }: ErrorObject): UIMessageChunk => ({
  type: "error",
  errorText: `${code}: ${message}`,
});

/** Turns a run's events into the chunks of one assistant message. Each model call is a step. */
export class UiMessage {
  readonly #calls = new Set<string>();
  #open: { kind: "text" | "reasoning"; id: string } | undefined;
  #isBuffered = false;
  #isInStep = false;
  #stepHasText = false;

  chunksOf(item: WatchEvent): UIMessageChunk[] {
    switch (item.event) {
      case "run.started":
        this.#isBuffered = item.data.checked === true;
        return [];
      case "model.started":
        return this.#beginStep();
      case "text.delta":
        return this.#isBuffered ? [] : this.#write("text", String(item.id), item.data.text);
      case "thinking.delta":
        return this.#isBuffered ? [] : this.#write("reasoning", String(item.id), item.data.text);
      case "model.ended":
        return this.#close();
      case "model.discarded":
        this.#stepHasText = false;
        return [...this.#close(), { type: "reset-step" }];
      case "tool.started":
        return this.#announce(item.data);
      case "tool.ended":
        return [...this.#announce({ ...item.data, input: {} }), resultOf(item.data)];
      case "approval.requested":
        return this.#askApproval(item.data);
      case "approval.decided":
        return decisionOf(item.data);
      case "run.ended":
        return this.#end(item.data);
      case "blocked":
        return this.#blocker(item.data);
      default:
        return [];
    }
  }

  #beginStep(): UIMessageChunk[] {
    const before = this.#endStep();
    this.#isInStep = true;
    this.#stepHasText = false;
    // Some providers number their calls afresh in each turn.
    this.#calls.clear();
    return [...before, { type: "start-step" }];
  }

  #endStep(): UIMessageChunk[] {
    return this.#isInStep ? [...this.#close(), { type: "finish-step" }] : this.#close();
  }

  #write(kind: "text" | "reasoning", id: string, delta: string): UIMessageChunk[] {
    this.#stepHasText ||= kind === "text";
    if (this.#open?.kind === kind) return [{ type: `${kind}-delta`, id: this.#open.id, delta }];
    const before = this.#close();
    this.#open = { kind, id };
    return [...before, { type: `${kind}-start`, id }, { type: `${kind}-delta`, id, delta }];
  }

  #close(): UIMessageChunk[] {
    const open = this.#open;
    this.#open = undefined;
    return open ? [{ type: `${open.kind}-end`, id: open.id }] : [];
  }

  #announce({ id, name, input }: { id: string; name: string; input: unknown }): UIMessageChunk[] {
    if (this.#calls.has(id)) return [];
    this.#calls.add(id);
    return [{ type: "tool-input-available", toolCallId: id, toolName: name, input, ...SERVER_TOOL }];
  }

  /** The client knows approvals only of tool calls, so a hook's is shown as a call of its own. */
  #askApproval({ id, tool_call_id = id, tool, input, why }: EventData["approval.requested"]): UIMessageChunk[] {
    return [
      ...this.#announce({ id: tool_call_id, name: tool, input }),
      { type: "tool-approval-request", approvalId: id, toolCallId: tool_call_id, reason: why },
    ];
  }

  #end(run: Run): UIMessageChunk[] {
    const { id, status, output, usage, cost_usd } = run;
    const messageMetadata = { run_id: id, status, usage, cost_usd };
    if (status !== "succeeded")
      return [...this.#endStep(), { type: "message-metadata", messageMetadata }, errorChunk(failureOfRun(run))];
    const answer = output && !this.#stepHasText ? this.#write("text", "answer", output) : [];
    return [...answer, ...this.#endStep(), { type: "finish", finishReason: "stop", messageMetadata }];
  }

  /** An approval that the message shows is no error: the client answers it in its next request. */
  #blocker(blocker: RunBlocker): UIMessageChunk[] {
    const last = blocker.details.approval_ids ? { type: "finish" as const, finishReason: "tool-calls" as const } : null;
    return [...this.#endStep(), last ?? errorChunk(blocker)];
  }
}

function resultOf({ id: toolCallId, status, output }: Omit<EventData["tool.ended"], "name" | "at">): UIMessageChunk {
  if (status === "ok") return { type: "tool-output-available", toolCallId, output, ...SERVER_TOOL };
  if (status === "denied") return { type: "tool-output-denied", toolCallId };
  return { type: "tool-output-error", toolCallId, errorText: output, ...SERVER_TOOL };
}

function decisionOf({ id, tool_call_id, status, reason }: EventData["approval.decided"]): UIMessageChunk[] {
  const approved = status === "approved";
  const response = { type: "tool-approval-response", approvalId: id, approved, reason: reason ?? undefined } as const;
  if (tool_call_id !== undefined) return [response];
  return [response, resultOf({ id, status: approved ? "ok" : "denied", output: status })];
}
