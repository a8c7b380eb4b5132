import type { Media, Message, Part } from "../../../models/types.ts";
import type { Binding, Entry, ToolAnswer } from "./entries.ts";

const NOT_RUN: ToolAnswer = {
  text: "cancelled: This call did not run, because its turn was cut short.",
  isError: true,
};

/**
 * Turns history, which is never edited, into messages that a provider accepts: every call has a result, and no block
 * goes to a model that did not make it. `signsPrefix` says that the model's thinking is bound to all that came before
 * it. A turn is kept or stripped by the same rule on every request, so a kept turn always has the prefix that it was
 * produced with.
 */
export function repair(
  history: readonly Entry[],
  target: Binding & { signsPrefix: boolean },
  media?: ReadonlyMap<string, Media>,
): Message[] {
  return history.flatMap((entry): Message[] => {
    if (entry.role === "user") {
      const { role, text, attachments } = entry;
      return [
        attachments ? { role, text, media: attachments.flatMap(({ hash }) => media?.get(hash) ?? []) } : { role, text },
      ];
    }
    const isForeign = entry.model !== target.model;
    const isValid = !isForeign && (!target.signsPrefix || entry.setup === target.setup);
    const parts = isValid ? entry.parts : entry.parts.flatMap(withoutProviderBlocks);
    if (parts.every(({ type }) => type === "thinking")) return [];

    const calls = parts.filter((part) => part.type === "tool_call");
    const results = calls.map(
      ({ id }, position): Message => ({ role: "tool", callId: id, ...(entry.answers[position] ?? NOT_RUN) }),
    );
    return [{ role: "assistant", parts, ...(isForeign && { isForeign }) }, ...results];
  });
}

function withoutProviderBlocks({ raw: _, ...part }: Part): Part[] {
  return part.type === "thinking" ? [] : [part];
}
