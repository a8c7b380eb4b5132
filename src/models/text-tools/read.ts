import { type Answer, naturalStop, newCallId, type Progress } from "../adapter.ts";
import type { Part, TextTools } from "../types.ts";
import { findOpener, LONGEST_OPENER, OPENER_START, parseTextCalls } from "./parse.ts";

/**
 * Stands between a decoder and its listener, and keeps calls out of the text. Text streams until something that may
 * be a call begins; the rest is parsed once it is whole, so where the chunks were cut can never change the outcome.
 */
export function createTextToolReader(textTools: TextTools, emit: (event: Progress) => void) {
  let isHolding = false;
  let streamed = "";
  /** The end of `streamed`, which tells whether `pending` starts a line. */
  let context = "";
  let pending = "";

  function releaseProse() {
    if (streamed === "") pending = pending.trimStart();
    const opener = findOpener(context + pending, context.length, textTools.format);
    const text = pending.slice(0, opener ? opener.index - context.length : partialOpenerAt(pending));
    isHolding = opener !== null;
    if (text === "") return;
    pending = pending.slice(text.length);
    streamed += text;
    context = (context + text).slice(-LONGEST_OPENER);
    emit({ type: "text", text });
  }

  return {
    push(event: Progress) {
      if (event.type === "restart") [isHolding, streamed, context, pending] = [false, "", "", ""];
      if (event.type !== "text") return emit(event);
      pending += event.text;
      if (!isHolding) releaseProse();
    },

    finish(answer: Answer): Answer {
      if (!answer.parts.some(({ type }) => type === "text")) return answer;
      const { said, calls } = parseTextCalls(streamed + pending, textTools);
      if (said.length > streamed.length) emit({ type: "text", text: said.slice(streamed.length) });
      const parts: Part[] = [
        ...answer.parts.filter(({ type }) => type === "thinking"),
        ...(said ? [{ type: "text" as const, text: said }] : []),
        ...answer.parts.filter(({ type }) => type === "tool_call"),
        ...calls.map((call) => ({ type: "tool_call" as const, id: newCallId(), ...call })),
      ];
      return { ...answer, parts, stop: answer.stop === "end" ? naturalStop(parts) : answer.stop };
    },
  };
}

/** Where the end of a text may begin a call. Its length if it cannot. */
function partialOpenerAt(text: string): number {
  const tail = Math.max(0, text.length - LONGEST_OPENER);
  const at = text.slice(tail).search(OPENER_START);
  return at === -1 ? text.length : tail + at;
}
