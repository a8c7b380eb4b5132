import type { Connection, Media, ModelRequest, ToolDefinition } from "../../../models/types.ts";
import { type Entry, isRequest, wasCut } from "../history/entries.ts";
import { setupKey } from "../history/history.ts";
import { repair } from "../history/repair.ts";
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
  const goesOn = wasCut(history.findLast((entry) => entry.role === "assistant" || isRequest(entry)));
  return {
    system: setup.prompt.map((id) => texts.get(id)),
    tools: omittedTools?.length ? tools.filter(({ name }) => !omittedTools.includes(name)) : tools,
    withholdTools: withholdTools || undefined,
    messages: repair(history, { model, setup: setupKey(setup), signsPrefix: protocol === "anthropic" }, turn.media),
    temperature,
    outputSchema: goesOn ? undefined : setup.outputSchema,
    cache: true,
  };
}
