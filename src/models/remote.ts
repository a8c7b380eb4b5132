import type { RemoteMessage, RemoteReply, RemoteRequest } from "../contract/remote.ts";
import { inferStopReason, newCallId } from "./adapter.ts";
import { normalizeMessages, normalizeSystem, parseArguments } from "./normalize.ts";
import type { CallOutcome, Message, ModelRequest, Part } from "./types.ts";

/** Encodes a request for the person or program that responds as the model. */
export function encodeRemote(request: ModelRequest): RemoteRequest {
  const tools = request.withholdTools ? [] : request.tools;
  return {
    model: request.model,
    max_output_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    output_schema: request.outputSchema,
    tools: tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema })),
    system: normalizeSystem(request.system).join("\n\n"),
    messages: normalizeMessages(request).map(toMessage),
  };
}

function toMessage(message: Message): RemoteMessage {
  switch (message.role) {
    case "user": {
      const attachments = message.media?.map(({ mediaType, base64 }) => ({ media_type: mediaType, base64 }));
      return { role: "user", text: message.text, ...(attachments?.length && { attachments }) };
    }
    case "tool":
      return { role: "tool", tool_call_id: message.callId, text: message.text, is_error: message.isError };
    case "assistant": {
      const texts = message.parts.filter((part) => part.type === "text");
      const calls = message.parts.filter((part) => part.type === "tool_call");
      return {
        role: "assistant",
        text: texts.map(({ text }) => text).join("\n\n"),
        tool_calls: calls.map((call) => ({
          id: call.id,
          name: call.name,
          input: parseArguments(call.arguments) ?? {},
        })),
      };
    }
  }
}

export function decodeRemote({ text, thinking, tool_calls = [], stop_reason, usage, error }: RemoteReply): CallOutcome {
  if (error) {
    const message = `The remote model failed: ${error.message}`;
    return { kind: "failed", fault: error.retry ? "transient" : "rejected", message, billable: false, usage: null };
  }
  const parts: Part[] = [];
  if (thinking) parts.push({ type: "thinking", text: thinking });
  if (text) parts.push({ type: "text", text });
  for (const { name, input = {} } of tool_calls)
    parts.push({ type: "tool_call", id: newCallId(), name, arguments: JSON.stringify(input) });
  return {
    kind: "answered",
    parts,
    stop: stop_reason ?? inferStopReason(parts),
    usage: usage ? { ...usage, cache_read_tokens: 0, cache_write_tokens: 0 } : null,
  };
}
