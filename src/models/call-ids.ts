import { derivedId } from "../storage/ids.ts";
import { isKimi, isMistral } from "./quirks.ts";

interface Call {
  id: string;
  name: string;
  /** Another model made it. */
  isForeign: boolean;
}

/** How a model wants the ids of the tool calls in its history. */
export interface IdFormat {
  /** The id to send, unless an earlier call has it. */
  preferred(call: Call, position: number): string;
  /** An id in place of one that is taken. Each `serial` gives another. */
  alternative(call: Call, serial: number): string;
}

/** The narrowest of Anthropic's and OpenAI's rules. */
const MAX_LENGTH = 40;

const sanitized = (id: string) => id.replace(/[^a-zA-Z0-9_-]/g, "_").slice(0, MAX_LENGTH) || "call";

export const PORTABLE_IDS: IdFormat = {
  preferred: ({ id }) => sanitized(id),
  alternative: ({ id }, serial) => `${sanitized(id).slice(0, MAX_LENGTH - `_${serial}`.length)}_${serial}`,
};

/** An open model reads its ids as text, and writes its next call after their pattern. */
const OWN_IDS: IdFormat = {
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
  isMistral(model) ? MISTRAL_IDS : isKimi(model) ? KIMI_IDS : OWN_IDS;

/** Gives each call a unique id, and each result the id of the oldest unanswered call that it names. */
export function createIdMap(format: IdFormat) {
  const issued = new Set<string>();
  const unanswered = new Map<string, string[]>();
  return {
    issue(call: Call): string {
      let id = format.preferred(call, issued.size);
      for (let serial = issued.size; issued.has(id); serial++) id = format.alternative(call, serial);
      issued.add(id);
      const queue = unanswered.get(call.id) ?? [];
      unanswered.set(call.id, queue);
      queue.push(id);
      return id;
    },
    answer: (original: string): string => unanswered.get(original)?.shift() ?? original,
  };
}
