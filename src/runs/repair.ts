import type { MediaSize, Prefix } from "../budget/bounds.ts";
import type { Media, Message, Part } from "../models/types.ts";

/** What a model's own blocks are valid for. */
export interface Binding {
  model: string;
  /** Changes with the system prompt or the tool list. */
  setup: string;
}

export interface ToolAnswer {
  text: string;
  isError: boolean;
}

/** An image or PDF, which is stored under its hash. `tokens` is what it usually takes of a window. */
export interface Attached extends MediaSize {
  hash: string;
  size: number;
  tokens: number;
}

export type Entry =
  /** `isRequest` marks what the present run was asked. `summary` is there if the text stands for earlier turns. */
  | { role: "user"; text: string; attachments?: Attached[]; isRequest?: boolean; summary?: string }
  /** `answers` go with the turn's tool calls, by position. `prefix` is absent if its usage is only an estimate. */
  | ({
      role: "assistant";
      parts: Part[];
      answers: (ToolAnswer | undefined)[];
      prefix?: Prefix;
      wasCut?: boolean;
    } & Binding);

export const isRequest = (entry: Entry): boolean => entry.role === "user" && entry.isRequest === true;

export const attachmentsOf = (entries: readonly Entry[]): Attached[] =>
  entries.flatMap((entry) => (entry.role === "user" && entry.attachments) || []);

const NOT_RUN: ToolAnswer = {
  text: "cancelled: This call did not run, because its turn was cut short.",
  isError: true,
};

/**
 * Turns history, which is never edited, into messages that a provider accepts: every call has a result and an id of
 * its own, and no block goes to a model that did not make it. `signsPrefix` says that the model's thinking is bound to
 * all that came before it. A turn is kept or stripped by the same rule on every request, so what came before a kept
 * turn is always what came before it when it was made.
 */
export function repair(
  history: readonly Entry[],
  target: Binding & { signsPrefix: boolean },
  media?: ReadonlyMap<string, Media>,
): Message[] {
  const ids = new Set<string>();
  const unique = (id: string) => {
    const own = ids.has(id) ? `${id.slice(0, 24)}_${ids.size}` : id;
    ids.add(own);
    return own;
  };

  return history.flatMap((entry): Message[] => {
    if (entry.role === "user") {
      const { role, text, attachments } = entry;
      return [
        attachments ? { role, text, media: attachments.flatMap(({ hash }) => media?.get(hash) ?? []) } : { role, text },
      ];
    }
    const isOwn = entry.model === target.model && (!target.signsPrefix || entry.setup === target.setup);
    const parts = (isOwn ? entry.parts : entry.parts.flatMap(withoutProviderBlocks)).map((part) =>
      part.type === "tool_call" ? { ...part, id: unique(part.id) } : part,
    );
    if (parts.every(({ type }) => type === "thinking")) return [];

    const calls = parts.filter((part) => part.type === "tool_call");
    const results = calls.map(
      ({ id }, position): Message => ({ role: "tool", callId: id, ...(entry.answers[position] ?? NOT_RUN) }),
    );
    return [{ role: "assistant", parts }, ...results];
  });
}

function withoutProviderBlocks({ raw: _, ...part }: Part): Part[] {
  return part.type === "thinking" ? [] : [part];
}

/** The last call, if the next request will begin with all of that call's. */
export function prefixOf(history: readonly Entry[], target: Binding): Prefix | undefined {
  const last = history.findLast((entry) => entry.role === "assistant");
  return last?.model === target.model && last.setup === target.setup ? last.prefix : undefined;
}
