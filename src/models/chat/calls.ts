import { parseArguments } from "../normalize.ts";
import type { JsonObject, Part } from "../types.ts";

/** A streamed fragment of a tool call. Compatible servers may omit any field. */
export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | JsonObject | null };
  extra_content?: JsonObject | null;
}

export interface PartialCall {
  index: number | null;
  id: string;
  name: string;
  arguments: string;
  extraContent?: JsonObject;
}

/** Appends a delta to the call that it continues, or starts a new call. */
export function addCallDelta(calls: PartialCall[], delta: CallDelta): void {
  const fragment = delta.function?.arguments ?? "";
  const text = typeof fragment === "string" ? fragment : JSON.stringify(fragment);
  let call = findContinuedCall(calls, delta, text);
  if (!call) {
    call = { index: delta.index ?? null, id: "", name: "", arguments: "" };
    calls.push(call);
  }
  call.id ||= delta.id ?? "";
  call.name ||= delta.function?.name ?? "";
  call.arguments += text;
  if (delta.extra_content) call.extraContent = delta.extra_content;
}

export const toCallParts = (calls: PartialCall[]): Part[] =>
  calls.map(({ id, name, arguments: text, extraContent }) => ({
    type: "tool_call",
    id,
    name,
    arguments: withoutRepeat(text) || "{}",
    ...(extraContent && { raw: { extra_content: extraContent } }),
  }));

/** Some servers send a call's arguments twice. This is safe, because a JSON object is never the same text repeated. */
function withoutRepeat(text: string): string {
  const half = text.slice(0, text.length / 2);
  return half + half === text ? half : text;
}

/** An index alone cannot be trusted: some servers give every call index 0, and some give none. */
function findContinuedCall(calls: PartialCall[], delta: CallDelta, text: string): PartialCall | undefined {
  const index = delta.index ?? null;
  const atIndex = (candidate: PartialCall) => index === null || candidate.index === index;
  const hasId = (candidate: PartialCall) => !delta.id || !candidate.id || candidate.id === delta.id;
  const name = delta.function?.name;
  // Some servers generate a new id for each delta. A delta without a name starts a call only if it has no arguments and
  // the previous call is complete.
  const last = name ? undefined : calls.findLast(atIndex);
  const call =
    calls.findLast((candidate) => atIndex(candidate) && hasId(candidate)) ??
    (last && text === "" && parseArguments(last.arguments) ? undefined : last);
  if (!call?.name || !name) return call;
  // A name starts a new call, unless the server repeats it in every delta of the same call.
  if (name !== call.name) return undefined;
  if (parseArguments(call.arguments) === null) return call;
  return delta.id && text === "" ? call : undefined;
}
