import * as z from "zod";
import { isJsonObject } from "../contract/json.ts";
import { inferStopReason, type ModelStreamEvent, newCallId } from "./adapter.ts";
import type { Script, ScriptTurn } from "./script.ts";
import { BYTES_PER_TOKEN, estimateTokens } from "./tokens.ts";
import type { CallOutcome, JsonObject, ModelRequest, Part } from "./types.ts";

const DATE_STAMP = /^\[Now: [^\]\n]*\][ \t]*(\r?\n|$)\s*/;
const PLACEHOLDER = /\{\{\s*(input|result)\s*\}\}/g;

const utf8 = new TextEncoder();

/** The request fields that a script uses. */
const Body = z.object({
  max_output_tokens: z.int(),
  tool_choice: z.literal("none").optional(),
  messages: z.array(z.object({ role: z.string(), text: z.string().optional() })),
});
type Body = z.infer<typeof Body>;

export function encodeScripted(request: ModelRequest): JsonObject {
  const { model, maxOutputTokens, tools, system, messages } = request;
  const choice = request.withholdTools && { tool_choice: "none" };
  return { model, max_output_tokens: maxOutputTokens, tools, ...choice, system, messages };
}

export const countScripted = (body: JsonObject) => estimateTokens(JSON.stringify(body));

/** Streams the script's next turn as a model would. */
export async function playScript(options: {
  script: Script;
  body: JsonObject;
  signal: AbortSignal;
  emit: (event: ModelStreamEvent) => void;
}): Promise<CallOutcome> {
  const { script, signal, emit } = options;
  const body = Body.parse(options.body);
  const { turn, values } = chooseTurn(script, body);
  if (!turn) {
    const message = "No reply of the script matches this message. End `replies` with one that has no `when`.";
    return { kind: "failed", fault: "rejected", message, billable: false, usage: null };
  }

  const limitBytes = body.max_output_tokens * BYTES_PER_TOKEN;
  const fill = createFiller(values, limitBytes);
  const fullText = fill(turn.text ?? "");
  const calls = (body.tool_choice === "none" ? [] : (turn.calls ?? [])).map(({ name, input = {} }) => ({
    type: "tool_call" as const,
    id: newCallId(),
    name,
    arguments: JSON.stringify(fillDeep(input, fill)),
  }));
  const tokens = estimateTokens(fullText + calls.map((call) => call.name + call.arguments).join(""));
  const isTruncated = tokens > body.max_output_tokens;
  const text = isTruncated ? fullText.slice(0, utf8.encodeInto(fullText, new Uint8Array(limitBytes)).read) : fullText;

  const usage = {
    input_tokens: countScripted(options.body),
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    output_tokens: 0,
  };
  emit({ type: "input", usage });
  for (const [word] of text.matchAll(/\S+\s*|\s+/g)) {
    if (script.delay_ms) await sleep(script.delay_ms, signal);
    signal.throwIfAborted();
    emit({ type: "text", text: word });
  }

  const parts: Part[] = [...(text ? [{ type: "text" as const, text }] : []), ...(isTruncated ? [] : calls)];
  return {
    kind: "answered",
    parts,
    stop: isTruncated ? "truncated" : inferStopReason(parts),
    usage: { ...usage, output_tokens: Math.min(tokens, body.max_output_tokens) },
  };
}

function chooseTurn(
  script: Script,
  { messages }: Body,
): { turn?: ScriptTurn; values: { input: string; result: string } } {
  const lastUserIndex = messages.findLastIndex(({ role }) => role === "user");
  const input = (messages[lastUserIndex]?.text ?? "").replace(DATE_STAMP, "");
  const result = messages.findLast(({ role }) => role === "tool")?.text ?? "";
  const turnsTaken = messages.slice(lastUserIndex + 1).filter(({ role }) => role === "assistant").length;

  const fold = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  const haystack = fold(input);
  const rule = script.replies.find(
    ({ when }) => !when || [when].flat().some((phrase) => haystack.includes(fold(phrase))),
  );
  return { turn: rule?.turns[turnsTaken] ?? rule?.turns.at(-1), values: { input, result } };
}

/** Fills placeholders in one pass, so that user text is never expanded. Stops once the output limit is exceeded. */
function createFiller(values: { input: string; result: string }, limitBytes: number) {
  let filled = 0;
  return (text: string) =>
    text.replace(PLACEHOLDER, (_, name) => {
      if (filled > limitBytes) return "";
      const value = name === "input" ? values.input : values.result;
      filled += value.length;
      return value;
    });
}

function fillDeep(value: unknown, fill: (text: string) => string): unknown {
  if (typeof value === "string") return fill(value);
  if (Array.isArray(value)) return value.map((item) => fillDeep(item, fill));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillDeep(item, fill)]));
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    }
  });
}
