import { derivedId } from "../storage/ids.ts";
import { isKimi, isMistral } from "./quirks.ts";

interface Call {
  id: string;
  name: string;
  /** True if another model made the call. */
  isForeign: boolean;
}

/** The format that a model requires for the tool call ids in its history. */
export interface IdFormat {
  /** The id to send, unless an earlier call has it. */
  preferred(call: Call, position: number): string;
  /** A replacement for an id that is taken. Each `serial` produces a different one. */
  alternative(call: Call, serial: number): string;
}

/** The stricter of Anthropic's and OpenAI's limits. */
const MAX_LENGTH = 40;

const sanitized = (id: string) => id.replace(/[^a-zA-Z0-9_-]/g, "_").slice(0, MAX_LENGTH) || "call";

export const PORTABLE_IDS: IdFormat = {
  preferred: ({ id }) => sanitized(id),
  alternative: ({ id }, serial) => `${sanitized(id).slice(0, MAX_LENGTH - `_${serial}`.length)}_${serial}`,
};

/** An open model sees ids as text and imitates their pattern in its next call, so its own ids are kept. */
const OPEN_MODEL_IDS: IdFormat = {
  ...PORTABLE_IDS,
  preferred: ({ id, isForeign }) => (isForeign ? sanitized(id) : id),
};

/** In Kimi's chat template the id is the only place that names the tool. */
const KIMI_IDS: IdFormat = {
  preferred: (call, position) => (call.isForeign ? KIMI_IDS.alternative(call, position) : call.id),
  alternative: ({ name }, serial) => `functions.${name}:${serial}`,
};

/** Mistral's API and chat templates refuse anything but nine letters and digits. */
const MISTRAL_IDS: IdFormat = {
  preferred: (call) => (/^[a-zA-Z0-9]{9}$/.test(call.id) ? call.id : MISTRAL_IDS.alternative(call, 0)),
  alternative: ({ id }, serial) => derivedId(`${serial} ${id}`).slice(0, 9),
};

/** The format for a model whose server may put ids into its prompt. */
export const idFormatOf = (model: string): IdFormat =>
  isMistral(model) ? MISTRAL_IDS : isKimi(model) ? KIMI_IDS : OPEN_MODEL_IDS;

export type IdMap = ReturnType<typeof createIdMap>;

/** Assigns each call a unique id, and maps each result to the oldest unanswered call with its original id. */
export function createIdMap(format: IdFormat) {
  const issued = new Set<string>();
  const unanswered = new Map<string, string[]>();
  return {
    forCall(call: Call): string {
      let id = format.preferred(call, issued.size);
      for (let serial = issued.size; issued.has(id); serial++) id = format.alternative(call, serial);
      issued.add(id);
      const queue = unanswered.get(call.id) ?? [];
      unanswered.set(call.id, queue);
      queue.push(id);
      return id;
    },
    forResult: (original: string): string => unanswered.get(original)?.shift() ?? original,
  };
}
