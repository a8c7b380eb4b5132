import { type Answer, inferStopReason, type ModelStreamEvent, newCallId } from "../adapter.ts";
import type { Part, TextTools } from "../types.ts";
import { findOpener, LONGEST_OPENER, OPENER_START, parseTextCalls } from "./parse.ts";

/**
 * Removes tool calls from streamed text. Text is passed on until a possible call starts. The rest is buffered and
 * parsed at the end, so chunk boundaries never affect the result.
 */
export function createTextToolReader(textTools: TextTools, emit: (event: ModelStreamEvent) => void) {
  let isBuffering = false;
  let streamed = "";
  /** The end of `streamed`, which shows whether `pending` starts a line. */
  let context = "";
  let pending = "";

  function flushProse() {
    if (streamed === "") pending = pending.trimStart();
    const opener = findOpener(context + pending, context.length, textTools.format);
    const text = pending.slice(0, opener ? opener.index - context.length : partialOpenerAt(pending));
    isBuffering = opener !== null;
    if (text === "") return;
    pending = pending.slice(text.length);
    streamed += text;
    context = (context + text).slice(-LONGEST_OPENER);
    emit({ type: "text", text });
  }

  return {
    push(event: ModelStreamEvent) {
      if (event.type === "restart") [isBuffering, streamed, context, pending] = [false, "", "", ""];
      if (event.type !== "text") return emit(event);
      pending += event.text;
      if (!isBuffering) flushProse();
    },

    finish(answer: Answer): Answer {
      if (!answer.parts.some(({ type }) => type === "text")) return answer;
      const { prose, calls } = parseTextCalls(streamed + pending, textTools);
      if (prose.length > streamed.length) emit({ type: "text", text: prose.slice(streamed.length) });
      const parts: Part[] = [
        ...answer.parts.filter(({ type }) => type === "thinking"),
        ...(prose ? [{ type: "text" as const, text: prose }] : []),
        ...answer.parts.filter(({ type }) => type === "tool_call"),
        ...calls.map((call) => ({ type: "tool_call" as const, id: newCallId(), ...call })),
      ];
      return { ...answer, parts, stop: answer.stop === "end" ? inferStopReason(parts) : answer.stop };
    },
  };
}

/** The index of a possible partial opener at the end of the text, or the text's length if there is none. */
function partialOpenerAt(text: string): number {
  const tail = Math.max(0, text.length - LONGEST_OPENER);
  const at = text.slice(tail).search(OPENER_START);
  return at === -1 ? text.length : tail + at;
}
