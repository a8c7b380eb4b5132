import type { Part } from "../../../models/types.ts";
import type { MediaSize, Prefix } from "../../budget/bounds.ts";

// A conversation's history is a list of entries: the messages to the model, and each of its turns with its results.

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

/** An image or PDF, which is stored under its hash. `tokens` is its usual size in the context window. */
export interface Attached extends MediaSize {
  hash: string;
  size: number;
  tokens: number;
}

export type Entry =
  /** `isRequest` marks what the present run was asked. `summary` is set if the text replaces earlier turns. */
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

export const wasCut = (entry: Entry | undefined): boolean => entry?.role === "assistant" && entry.wasCut === true;

export const attachmentsOf = (entries: readonly Entry[]): Attached[] =>
  entries.flatMap((entry) => (entry.role === "user" && entry.attachments) || []);

/** The last call, if the next request will begin with all of that call's. */
export function prefixOf(history: readonly Entry[], target: Binding): Prefix | undefined {
  const last = history.findLast((entry) => entry.role === "assistant");
  return last?.model === target.model && last.setup === target.setup ? last.prefix : undefined;
}
