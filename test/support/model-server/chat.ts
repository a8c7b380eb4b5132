import { isReasoningModel, newId, openAiError, pieces, plainText, totalInput } from "./shapes.ts";

const isInstruction = ({ role }) => role === "system" || role === "developer";

/** Chat Completions: as OpenAI speaks it for its own reasoning models, and as the stricter compatible servers do. */
export const chat = {
  protocol: "openai-chat",
  maxToolName: 64,
  error: openAiError,
  errorFrame: (fault) => ({ data: openAiError(fault) }),
  tooLong: (tokens, most) => `The maximum context length is ${most} tokens, and the messages have ${tokens}.`,

  read: (body) => ({
    system: body.messages
      .filter(isInstruction)
      .map(({ content }) => plainText(content))
      .join("\n"),
    // Like Ollama, other models silently ignore the newer name.
    limit: isReasoningModel(body.model) ? body.max_completion_tokens : body.max_tokens,
    tools: (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
      name,
      description,
      schema: parameters,
    })),
    entries: body.messages
      .filter((message) => !isInstruction(message))
      .map((message) => ({
        role: message.role,
        text: plainText(message.content),
        callId: message.tool_call_id,
        calls: (message.tool_calls ?? []).map((call) => ({ id: call.id, ...call.function })),
      })),
  }),

  validate(body) {
    const calls = body.messages.flatMap((message) => message.tool_calls ?? []);
    const refused = isReasoningModel(body.model) && ["max_tokens", "temperature"].find((key) => key in body);

    if (refused) return `this model takes no ${refused}`;
    if ("max_tokens" in body && "max_completion_tokens" in body) return "only one limit may be given";
    if (body.tools?.length === 0) return "tools is empty";
    if (body.messages.some((message) => message.tool_calls?.length === 0)) return "tool_calls is empty";
    if (body.messages.some((message) => message.content == null)) return "content is required";
    if (calls.some(({ id }) => id.length > 40)) return "a tool call's id is longer than 40 characters";
    if (!calls.every((call) => isJson(call.function.arguments))) return "a tool call's arguments are not JSON";
  },

  json(answer) {
    const message = {
      role: "assistant",
      content: answer.text || null,
      reasoning_content: answer.thinking?.text,
      tool_calls: answer.calls.length > 0 ? answer.calls.map((call) => toolCall(call, call.arguments)) : undefined,
    };
    const choices = [{ index: 0, message, finish_reason: stopOf(answer) }];
    return { id: newId("chatcmpl"), object: "chat.completion", model: answer.model, choices, usage: usageOf(answer) };
  },

  frames(answer, body) {
    const head = { id: newId("chatcmpl"), object: "chat.completion.chunk", model: answer.model };
    const frame = (delta, finish_reason = null) => ({
      data: { ...head, choices: [{ index: 0, delta, finish_reason }] },
    });
    const usage = body.stream_options?.include_usage && usageOf(answer);
    return [
      frame({ role: "assistant" }),
      ...pieces("thinking", answer.thinking?.text ?? "", answer.deltas, (piece) => frame({ reasoning_content: piece })),
      ...pieces("text", answer.text, answer.deltas, (content) => frame({ content })),
      ...answer.calls.flatMap((call, index) => [
        frame({ tool_calls: [{ index, ...toolCall(call, "") }] }),
        ...pieces("arguments", call.arguments, answer.deltas, (piece) =>
          frame({ tool_calls: [{ index, function: { arguments: piece } }] }),
        ),
      ]),
      frame({}, stopOf(answer)),
      ...(usage ? [{ data: { ...head, choices: [], usage } }] : []),
      { data: "[DONE]" },
    ];
  },
};

const toolCall = ({ id, name }, text) => ({ id, type: "function", function: { name, arguments: text } });

const stopOf = ({ stop, isTruncated, calls }) =>
  stop ?? (isTruncated ? "length" : calls.length > 0 ? "tool_calls" : "stop");

function usageOf({ usage, reportsUsage }) {
  if (!reportsUsage) return undefined;
  return {
    prompt_tokens: totalInput(usage),
    completion_tokens: usage.output,
    total_tokens: totalInput(usage) + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
  };
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
