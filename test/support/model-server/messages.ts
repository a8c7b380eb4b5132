import { event, newId, pieces, plainText } from "./shapes.ts";

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const asBlocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

function error({ status, message = "Scripted failure", type, code }) {
  const details = code && { details: { error_code: code } };
  return { type: "error", error: { type: type ?? ERROR_TYPES[status] ?? "api_error", message, ...details } };
}

/** Anthropic's Messages API. */
export const messages = {
  protocol: "anthropic",
  maxToolName: 128,
  error,
  errorFrame: (fault) => ({ name: "error", data: error(fault) }),
  tooLong: (tokens, most) => `prompt is too long: ${tokens} tokens > ${most} maximum`,

  read: (body) => ({
    system: plainText(body.system),
    limit: body.max_tokens,
    tools: (body.tools ?? []).map((tool) => ({
      name: tool.name,
      description: tool.description,
      schema: tool.input_schema,
    })),
    entries: body.messages.flatMap(({ role, content }) => asBlocks(content).map((block) => toEntry(role, block))),
  }),

  validate(body, counts) {
    const contents = body.messages.map(({ content }) => asBlocks(content));
    const blocks = [...asBlocks(body.system), ...contents.flat()];
    const uses = blocks.filter(({ type }) => type === "tool_use");
    const tools = body.tools ?? [];
    const extra = ["temperature", "top_p", "top_k", ...(counts ? ["max_tokens", "stream"] : [])].find(
      (key) => key in body,
    );

    if (extra) return `${extra} is not a field of this endpoint`;
    if (!counts && !(body.max_tokens >= 1)) return "max_tokens must be at least 1";
    if ([body, ...tools, ...blocks].filter((part) => part.cache_control).length > 4)
      return "too many cache break points";
    if (tools.some((tool) => tool.input_schema?.type !== "object"))
      return "a tool's input_schema must have type object";
    if (contents.some((content) => content.length === 0)) return "a message is empty";
    if (contents.some((content) => content.at(-1).type === "thinking")) return "a message ends with thinking";
    if (blocks.some((block) => block.type === "text" && block.text.trim() === "")) return "a text block is blank";
    if (blocks.some((block) => block.text?.isWellFormed() === false)) return "the body has half a surrogate pair";
    if (blocks.some((block) => block.is_error && !block.content?.length)) return "a failed tool result is empty";
    if (uses.some(({ id }) => !/^[\w-]+$/.test(id))) return "a tool_use id has an illegal character";
    if (new Set(uses.map(({ id }) => id)).size < uses.length) return "tool_use ids must be unique";
    if (uses.some(({ input }) => typeof input !== "object" || !input || Array.isArray(input))) {
      return "a tool_use input is not an object";
    }
    if (!counts && body.messages.at(-1)?.role === "assistant") return "this model does not continue its own turn";
  },

  json: (answer) => ({
    ...envelope(answer),
    content: blocksOf(answer).map(({ block }) => block),
    stop_reason: stopOf(answer),
    usage: usageOf(answer, answer.usage.output),
  }),

  frames: (answer) => [
    event("message_start", {
      message: { ...envelope(answer), content: [], stop_reason: null, usage: usageOf(answer, 1) },
    }),
    ...blocksOf(answer).flatMap(({ block, blank, place, text, delta, closing }, index) => [
      event("content_block_start", { index, content_block: { ...block, ...blank } }),
      ...pieces(place, text, answer.deltas, (piece) => event("content_block_delta", { index, delta: delta(piece) })),
      ...(closing ? [event("content_block_delta", { index, delta: closing })] : []),
      event("content_block_stop", { index }),
    ]),
    event("message_delta", {
      delta: { stop_reason: stopOf(answer), stop_sequence: null },
      usage: answer.reportsUsage ? { output_tokens: answer.usage.output } : undefined,
    }),
    event("message_stop"),
  ],
};

function toEntry(role, block) {
  switch (block.type) {
    case "tool_result":
      return { role: "tool", callId: block.tool_use_id, text: plainText(block.content) };
    case "tool_use":
      return { role, calls: [{ id: block.id, name: block.name, arguments: JSON.stringify(block.input) }] };
    case "thinking":
      return { role, thinking: [{ text: block.thinking, signature: block.signature }] };
    default:
      return { role, text: block.text ?? "" };
  }
}

const envelope = ({ model }) => ({ id: newId("msg"), type: "message", role: "assistant", model, stop_sequence: null });

const stopOf = ({ stop, isTruncated, calls }) =>
  stop ?? (isTruncated ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn");

function usageOf({ usage, reportsUsage }, output) {
  if (!reportsUsage) return undefined;
  return {
    input_tokens: usage.fresh,
    cache_creation_input_tokens: usage.cacheWrite,
    cache_read_input_tokens: usage.cacheRead,
    output_tokens: output,
  };
}

/** Each block, with how it is streamed. */
function blocksOf({ thinking, text, calls }) {
  const thought = thinking && {
    block: { type: "thinking", thinking: thinking.text, signature: thinking.signature },
    blank: { thinking: "", signature: "" },
    place: "thinking",
    text: thinking.text,
    delta: (piece) => ({ type: "thinking_delta", thinking: piece }),
    closing: { type: "signature_delta", signature: thinking.signature },
  };
  const said = text && {
    block: { type: "text", text },
    blank: { text: "" },
    place: "text",
    text,
    delta: (piece) => ({ type: "text_delta", text: piece }),
  };
  const uses = calls.map((call) => ({
    block: { type: "tool_use", id: call.id, name: call.name, input: parsedOrEmpty(call.arguments) },
    blank: { input: {} },
    place: "arguments",
    text: call.arguments,
    delta: (piece) => ({ type: "input_json_delta", partial_json: piece }),
  }));
  return [thought, said, ...uses].filter(Boolean);
}

function parsedOrEmpty(json) {
  try {
    return JSON.parse(json);
  } catch {
    return {};
  }
}
