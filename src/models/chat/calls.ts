import { parseArguments } from "../tidy.ts";
import type { JsonObject, Part } from "../types.ts";

/** A piece of a tool call. Compatible servers leave out any of its fields. */
export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | JsonObject | null };
  extra_content?: JsonObject | null;
}

export interface Draft {
  index: number | null;
  id: string;
  name: string;
  arguments: string;
  extraContent?: JsonObject;
}

/** Adds a piece to the call that it continues, or starts a call. */
export function addCallDelta(drafts: Draft[], delta: CallDelta): void {
  const piece = delta.function?.arguments ?? "";
  const text = typeof piece === "string" ? piece : JSON.stringify(piece);
  let draft = continuedBy(drafts, delta, text);
  if (!draft) {
    draft = { index: delta.index ?? null, id: "", name: "", arguments: "" };
    drafts.push(draft);
  }
  draft.id ||= delta.id ?? "";
  draft.name ||= delta.function?.name ?? "";
  draft.arguments += text;
  if (delta.extra_content) draft.extraContent = delta.extra_content;
}

export const toCallParts = (drafts: Draft[]): Part[] =>
  drafts.map(({ id, name, arguments: text, extraContent }) => ({
    type: "tool_call",
    id,
    name,
    arguments: withoutRepeat(text) || "{}",
    ...(extraContent && { raw: { extra_content: extraContent } }),
  }));

/** Some servers send a call's arguments a second time. No JSON object is one text written twice. */
function withoutRepeat(text: string): string {
  const half = text.slice(0, text.length / 2);
  return half + half === text ? half : text;
}

/** An index alone cannot be trusted: some servers give every call index 0, and some give none. */
function continuedBy(drafts: Draft[], delta: CallDelta, text: string): Draft | undefined {
  const index = delta.index ?? null;
  const atIndex = (candidate: Draft) => index === null || candidate.index === index;
  const hasId = (candidate: Draft) => !delta.id || !candidate.id || candidate.id === delta.id;
  const name = delta.function?.name;
  // Some servers make up a new id for each piece. One without a name begins a call only as a bare id after a whole one.
  const last = name ? undefined : drafts.findLast(atIndex);
  const draft =
    drafts.findLast((candidate) => atIndex(candidate) && hasId(candidate)) ??
    (last && text === "" && parseArguments(last.arguments) ? undefined : last);
  if (!draft?.name || !name) return draft;
  // A name begins a new call, except where a server repeats it with every piece of the same one.
  if (name !== draft.name) return undefined;
  if (parseArguments(draft.arguments) === null) return draft;
  return delta.id && text === "" ? draft : undefined;
}
