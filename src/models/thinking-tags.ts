import { LRUCache } from "lru-cache";
import type { Answer, Progress } from "./adapter.ts";
import type { Part } from "./types.ts";

const [OPEN, CLOSE] = ["<think>", "</think>"];

/** The models whose last reply began with thinking that no tag announced. Their text is held back until the closing tag. */
const opensThinking = new LRUCache<string, true>({ max: 256 });

/**
 * Takes thinking out of a model's text, for servers that leave it there. It is either a leading `<think>` block, or all
 * that precedes a `</think>` whose opening tag was written by the chat template and so is not in the reply.
 */
export function createThinkingFilter(model: string, emit: (event: Progress) => void) {
  const isHeldBack = opensThinking.has(model);

  let phase: "opening" | "thinking" | "undecided" | "closed" | "answering" = "opening";
  let thought = "";
  let said = "";
  /** Text that may be the start of a tag. */
  let pending = "";

  function release(length: number) {
    const text = pending.slice(0, length);
    pending = pending.slice(length);
    if (text === "") return;
    if (phase === "thinking") thought += text;
    else said += text;
    if (phase !== "undecided" || !isHeldBack) emit({ type: phase === "thinking" ? "thinking" : "text", text });
  }

  /** What has come so far is the answer after all. */
  function keepAsAnswer() {
    if (isHeldBack && said !== "") emit({ type: "text", text: said });
    opensThinking.delete(model);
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
    if (at === -1) return release(partialTagAt(pending));
    release(at);
    if (phase === "undecided" && quotesTheTag(said)) return keepAsAnswer();
    if (phase === "undecided" && said !== "") {
      opensThinking.set(model, true);
      if (!isHeldBack) emit({ type: "restart" });
      emit({ type: "thinking", text: said });
      [thought, said] = [said, ""];
    }
    pending = pending.slice(CLOSE.length);
    phase = "closed";
  }

  return {
    push(event: Progress) {
      // A server that reports thinking apart has already taken it out of the text.
      if (event.type === "thinking" && phase === "opening") phase = "answering";
      if (event.type !== "text") return emit(event);
      pending += event.text;
      if (phase === "opening") open();
      if (phase === "thinking" || phase === "undecided") seekClose();
      if (phase === "closed") pending = pending.trimStart();
      if (phase === "closed" && pending !== "") phase = "answering";
      if (phase === "answering") release(pending.length);
    },

    finish(answer: Answer): Answer {
      // The output limit has cut it off before the closing tag.
      if (phase === "undecided" && isHeldBack && answer.stop === "truncated")
        [thought, said, phase] = [said, "", "thinking"];
      if (phase === "undecided") keepAsAnswer();
      release(pending.length);
      const texts = answer.parts.filter((part) => part.type === "text");
      const hadTags = thought !== "" || texts.reduce((sum, { text }) => sum + text.length, 0) > said.length;
      if (!hadTags || phase === "opening") return answer;
      const parts: Part[] = [
        ...answer.parts.filter(({ type }) => type === "thinking"),
        ...(thought ? [{ type: "thinking" as const, text: thought }] : []),
        ...(said ? [{ ...texts.at(-1), type: "text" as const, text: said }] : []),
        ...answer.parts.filter(({ type }) => type === "tool_call"),
      ];
      return { ...answer, parts };
    },
  };
}

/** Whether a `</think>` after this text is only mentioned: in a sentence, in code, in a JSON string or in a call's input. */
function quotesTheTag(before: string): boolean {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const isInside = (text: string, mark: string) => text.split(mark).length % 2 === 0;
  return (
    /([^.!?>\s] |')$/.test(line) ||
    isInside(line.replace(/\\./g, ""), '"') ||
    isInside(line, "`") ||
    isInside(before, "```") ||
    before.includes(OPEN) ||
    before.lastIndexOf("<parameter=") > before.lastIndexOf("</function>")
  );
}

/** Where the text's end may begin a closing tag. Its length if it cannot. */
function partialTagAt(text: string): number {
  const at = text.lastIndexOf("<");
  return at !== -1 && CLOSE.startsWith(text.slice(at)) ? at : text.length;
}
