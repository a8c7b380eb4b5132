import type { Connection, Media, Message, ModelRequest, Part, ToolDefinition } from "../../../models/types.ts";
import { type Binding, type Entry, isRequest, type ToolAnswer, wasCut } from "../history/entries.ts";
import { setupKey } from "../history/from-steps.ts";
import type { Setup } from "../steps/steps.ts";
import type { Texts } from "../steps/texts.ts";

export interface TurnSource {
  setup: Setup;
  history: readonly Entry[];
  /** The content of its attachments, by hash. */
  media?: ReadonlyMap<string, Media>;
  /** From `modelFingerprint`. */
  model: string;
  withholdTools?: boolean;
  omittedTools?: string[];
  temperature?: number;
}

const toolLists = new WeakMap<Setup, ToolDefinition[]>();

/** A conversation's request. It is built only from stored data, so it can be rebuilt for the record of a call. */
export function turnRequest(
  texts: Texts,
  turn: TurnSource,
  protocol: Connection["protocol"],
): Omit<ModelRequest, "model" | "maxOutputTokens"> {
  const { setup, history, model, withholdTools, omittedTools, temperature } = turn;
  const tools: ToolDefinition[] = toolLists.get(setup) ?? JSON.parse(texts.get(setup.tools));
  toolLists.set(setup, tools);
  // A model that is held to the schema could only start its answer again.
  const isContinuation = wasCut(history.findLast((entry) => entry.role === "assistant" || isRequest(entry)));
  return {
    system: setup.prompt.map((id) => texts.get(id)),
    tools: omittedTools?.length ? tools.filter(({ name }) => !omittedTools.includes(name)) : tools,
    withholdTools: withholdTools || undefined,
    messages: toMessages(history, { model, setup: setupKey(setup), signsPrefix: protocol === "anthropic" }, turn.media),
    temperature,
    outputSchema: isContinuation ? undefined : setup.outputSchema,
    cache: true,
  };
}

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
function toMessages(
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
