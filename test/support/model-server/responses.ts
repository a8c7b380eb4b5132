import { event, isReasoningModel, newId, openAiError, pieces, plainText, totalInput } from "./shapes.ts";

const isInstruction = ({ role }) => role === "system" || role === "developer";
const itemsIn = ({ input }) => (typeof input === "string" ? [{ role: "user", content: input }] : input);

/** OpenAI's Responses API, as it behaves when nothing is stored. */
export const responses = {
  protocol: "openai-responses",
  maxToolName: 64,
  error: openAiError,
  errorFrame(fault) {
    const { message, code, type } = openAiError(fault).error;
    return event("error", { message, code: code ?? type, param: null });
  },
  tooLong: () => "The input is larger than the context window of this model.",

  read: (body) => ({
    system: [
      body.instructions,
      ...itemsIn(body)
        .filter(isInstruction)
        .map((item) => plainText(item.content)),
    ]
      .filter(Boolean)
      .join("\n"),
    limit: body.max_output_tokens,
    tools: (body.tools ?? []).map((tool) => ({
      name: tool.name,
      description: tool.description,
      schema: tool.parameters,
    })),
    entries: itemsIn(body)
      .filter((item) => !isInstruction(item))
      .map(toEntry),
  }),

  validate(body, counts) {
    const items = itemsIn(body);
    const notHere = counts ? ["max_output_tokens", "stream", "store", "temperature"] : [];
    const extra = ["max_tokens", "max_completion_tokens", "previous_response_id", ...notHere].find(
      (key) => key in body,
    );
    const isOrphan = (item, index) => item.type === "reasoning" && !items[index + 1]?.id;

    if (extra) return `${extra} is not a field of this endpoint`;
    if (body.max_output_tokens < 16) return "max_output_tokens must be at least 16";
    if ("temperature" in body && isReasoningModel(body.model)) return "this model takes no temperature";
    if (items.some((item) => item.call_id?.length > 64)) return "a call_id is longer than 64 characters";
    if (items.some(isOrphan)) return "a reasoning item came without the item that followed it";
  },

  json: (answer) => responseOf(answer, outputOf(answer)),

  frames(answer) {
    const output = outputOf(answer);
    const response = responseOf(answer, output);
    return [
      event("response.created", { response: { ...response, status: "in_progress", output: [], usage: null } }),
      ...output.flatMap(({ item, blank, place, text, deltaEvent }, output_index) => [
        event("response.output_item.added", { output_index, item: { ...item, ...blank } }),
        ...pieces(place, text, answer.deltas, (delta) => event(deltaEvent, { item_id: item.id, output_index, delta })),
        event("response.output_item.done", { output_index, item }),
      ]),
      event(`response.${response.status}`, { response }),
    ];
  },
};

function toEntry(item) {
  switch (item.type) {
    case "function_call_output":
      return { role: "tool", callId: item.call_id, text: plainText(item.output) };
    case "function_call":
      return { role: "assistant", calls: [{ id: item.call_id, name: item.name, arguments: item.arguments }] };
    case "reasoning":
      return { role: "assistant", thinking: [{ signature: item.encrypted_content }] };
    default:
      return { role: item.role, text: plainText(item.content) };
  }
}

function responseOf({ model, stop, isTruncated, usage, reportsUsage }, output) {
  const reason = stop ?? (isTruncated ? "max_output_tokens" : undefined);
  const reported = {
    input_tokens: totalInput(usage),
    input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    output_tokens: usage.output,
    total_tokens: totalInput(usage) + usage.output,
  };
  return {
    id: newId("resp"),
    object: "response",
    model,
    status: reason ? "incomplete" : "completed",
    incomplete_details: reason ? { reason } : null,
    error: null,
    output: output.map(({ item }) => item),
    usage: reportsUsage ? reported : null,
  };
}

/** Each item, with how it is streamed. */
function outputOf({ thinking, text, calls }) {
  const thought = thinking && {
    item: {
      type: "reasoning",
      id: newId("rs"),
      summary: [{ type: "summary_text", text: thinking.text }],
      encrypted_content: thinking.signature,
    },
    blank: { summary: [], encrypted_content: null },
    place: "thinking",
    text: thinking.text,
    deltaEvent: "response.reasoning_summary_text.delta",
  };
  const said = text && {
    item: {
      type: "message",
      id: newId("msg"),
      role: "assistant",
      status: "completed",
      phase: calls.length > 0 ? "commentary" : "final_answer",
      content: [{ type: "output_text", text, annotations: [] }],
    },
    blank: { content: [], status: "in_progress" },
    place: "text",
    text,
    deltaEvent: "response.output_text.delta",
  };
  const made = calls.map((call) => ({
    item: { type: "function_call", id: newId("fc"), call_id: call.id, name: call.name, arguments: call.arguments },
    blank: { arguments: "" },
    place: "arguments",
    text: call.arguments,
    deltaEvent: "response.function_call_arguments.delta",
  }));
  return [thought, said, ...made].filter(Boolean);
}
