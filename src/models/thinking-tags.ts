import { LRUCache } from "lru-cache";
import type { Answer, ModelStreamEvent } from "./adapter.ts";
import type { Part } from "./types.ts";

const [OPEN, CLOSE] = ["<think>", "</think>"];

/** Models whose last reply began with thinking but no opening tag. Their text is buffered until the closing tag. */
const implicitThinkers = new LRUCache<string, true>({ max: 256 });

/**
 * Extracts thinking from a model's text, for servers that leave it there. Thinking is either a leading `<think>` block,
 * or everything before a `</think>` whose opening tag came from the chat template.
 */
export function createThinkingFilter(model: string, emit: (event: ModelStreamEvent) => void) {
  const isBuffered = implicitThinkers.has(model);

  let phase: "opening" | "thinking" | "undecided" | "closed" | "answering" = "opening";
  let thinkingText = "";
  let answerText = "";
  /** Text that may be the start of a tag. */
  let pending = "";

  function flush(length: number) {
    const text = pending.slice(0, length);
    pending = pending.slice(length);
    if (text === "") return;
    if (phase === "thinking") thinkingText += text;
    else answerText += text;
    if (phase !== "undecided" || !isBuffered) emit({ type: phase === "thinking" ? "thinking" : "text", text });
  }

  /** The text so far turned out to be the answer, not thinking. */
  function keepAsAnswer() {
    if (isBuffered && answerText !== "") emit({ type: "text", text: answerText });
    implicitThinkers.delete(model);
    phase = "answering";
  }

  function open() {
    const start = pending.trimStart();
    if (start.startsWith(OPEN)) {
      pending = start.slice(OPEN.length);
      phase = "thinking";
    } else if (!OPEN.startsWith(start)) phase = "undecided";
  }

  function seekClose() {
    const at = pending.indexOf(CLOSE);
    if (at === -1) return flush(partialTagAt(pending));
    flush(at);
    if (phase === "undecided" && isTagQuoted(answerText)) return keepAsAnswer();
    if (phase === "undecided" && answerText !== "") {
      implicitThinkers.set(model, true);
      if (!isBuffered) emit({ type: "restart" });
      emit({ type: "thinking", text: answerText });
      [thinkingText, answerText] = [answerText, ""];
    }
    pending = pending.slice(CLOSE.length);
    phase = "closed";
  }

  return {
    push(event: ModelStreamEvent) {
      // A server that reports thinking separately has already removed it from the text.
      if (event.type === "thinking" && phase === "opening") phase = "answering";
      if (event.type !== "text") return emit(event);
      pending += event.text;
      if (phase === "opening") open();
      if (phase === "thinking" || phase === "undecided") seekClose();
      if (phase === "closed") pending = pending.trimStart();
      if (phase === "closed" && pending !== "") phase = "answering";
      if (phase === "answering") flush(pending.length);
    },

    finish(answer: Answer): Answer {
      // The output limit was reached before the closing tag.
      if (phase === "undecided" && isBuffered && answer.stop === "truncated")
        [thinkingText, answerText, phase] = [answerText, "", "thinking"];
      if (phase === "undecided") keepAsAnswer();
      flush(pending.length);
      const texts = answer.parts.filter((part) => part.type === "text");
      const hadTags = thinkingText !== "" || texts.reduce((sum, { text }) => sum + text.length, 0) > answerText.length;
      if (!hadTags || phase === "opening") return answer;
      const parts: Part[] = [
        ...answer.parts.filter(({ type }) => type === "thinking"),
        ...(thinkingText ? [{ type: "thinking" as const, text: thinkingText }] : []),
        ...(answerText ? [{ ...texts.at(-1), type: "text" as const, text: answerText }] : []),
        ...answer.parts.filter(({ type }) => type === "tool_call"),
      ];
      return { ...answer, parts };
    },
  };
}

/** Whether a `</think>` after this text is only mentioned: in a sentence, in code, in a JSON string or in a call's input. */
function isTagQuoted(before: string): boolean {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const isInside = (text: string, delimiter: string) => text.split(delimiter).length % 2 === 0;
  return (
    /([^.!?>\s] |')$/.test(line) ||
    isInside(line.replace(/\\./g, ""), '"') ||
    isInside(line, "`") ||
    isInside(before, "```") ||
    before.includes(OPEN) ||
    before.lastIndexOf("<parameter=") > before.lastIndexOf("</function>")
  );
}

/** The index of a partial closing tag at the end of the text, or the text's length if there is none. */
function partialTagAt(text: string): number {
  const at = text.lastIndexOf("<");
  return at !== -1 && CLOSE.startsWith(text.slice(at)) ? at : text.length;
}
