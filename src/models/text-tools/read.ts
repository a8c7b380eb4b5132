import { type Answer, naturalStop, newCallId, type Progress } from "../adapter.ts";
import type { Part, TextTools } from "../types.ts";
import { findOpener, LONGEST_OPENER, OPENER_START, parseTextCalls } from "./parse.ts";

const [THINK, END_THINK] = ["<think>", "</think>"];

/**
 * Stands between a decoder and its listener, and keeps calls out of the text. Text streams until something that may
 * be a call begins; the rest is parsed once it is whole, so where the chunks were cut can never change the outcome.
 */
export function createTextToolReader(textTools: TextTools, emit: (event: Progress) => void) {
  let phase: "opening" | "thinking" | "saying" | "holding" = "opening";
  let thought = "";
  let streamed = "";
  /** The end of `streamed`, which tells whether `pending` starts a line. */
  let context = "";
  let pending = "";

  function release(length: number) {
    const text = pending.slice(0, length);
    pending = pending.slice(length);
    if (text === "") return;
    if (phase === "thinking") thought += text;
    else {
      streamed += text;
      context = (context + text).slice(-LONGEST_OPENER);
    }
    emit({ type: phase === "thinking" ? "thinking" : "text", text });
  }

  /** A server that does not parse calls seldom parses thinking, and a call that is only thought of must not run. */
  function open() {
    pending = pending.trimStart();
    if (pending.startsWith(THINK)) {
      pending = pending.slice(THINK.length);
      phase = "thinking";
    } else if (!THINK.startsWith(pending)) phase = "saying";
  }

  function think() {
    const end = pending.indexOf(END_THINK);
    if (end === -1) return release(holdFrom(pending, END_THINK.length, /</));
    release(end);
    pending = pending.slice(END_THINK.length);
    phase = "saying";
  }

  function say() {
    if (streamed === "") pending = pending.trimStart();
    const opener = findOpener(context + pending, context.length, textTools.format);
    release(opener ? opener.index - context.length : holdFrom(pending, LONGEST_OPENER, OPENER_START));
    if (opener) phase = "holding";
  }

  return {
    hear(event: Progress) {
      if (event.type !== "text") return emit(event);
      pending += event.text;
      if (phase === "opening") open();
      if (phase === "thinking") think();
      if (phase === "saying") say();
    },

    finish(answer: Answer): Answer {
      if (!answer.parts.some(({ type }) => type === "text")) return answer;
      if (phase === "thinking") release(pending.length);
      const { said, calls } = parseTextCalls(streamed + pending, textTools);
      if (said.length > streamed.length) emit({ type: "text", text: said.slice(streamed.length) });
      const parts: Part[] = [
        ...answer.parts.filter(({ type }) => type === "thinking"),
        ...(thought ? [{ type: "thinking" as const, text: thought }] : []),
        ...(said ? [{ type: "text" as const, text: said }] : []),
        ...answer.parts.filter(({ type }) => type === "tool_call"),
        ...calls.map((call) => ({ type: "tool_call" as const, id: newCallId(), ...call })),
      ];
      return { ...answer, parts, stop: answer.stop === "end" ? naturalStop(parts) : answer.stop };
    },
  };
}

/** Where, in its last `reach` characters, a text may have begun some markup. Its length if nowhere. */
function holdFrom(text: string, reach: number, start: RegExp): number {
  const tail = Math.max(0, text.length - reach);
  const at = text.slice(tail).search(start);
  return at === -1 ? text.length : tail + at;
}
