import { MIB } from "../../contract/limits.ts";
import type { AgentHost } from "../../core/index.ts";

/** A reply ends once it has this many. */
const REPLY_CHARS = 2 * MIB;

/** Null for a run that has been erased. */
export type RunTexts = { input: string; output: string | null } | null;

/** The whole input and answer of as many of these runs as fit in one reply, in order, and at least one. */
export function readRunTexts({ runs }: AgentHost, ids: string[]): RunTexts[] {
  const texts: RunTexts[] = [];
  let chars = 0;
  for (const id of ids) {
    const run = runs.get(id);
    const view = run && runs.view(run);
    texts.push(view ? { input: view.input, output: view.output } : null);
    chars += (view?.input.length ?? 0) + (view?.output?.length ?? 0);
    if (chars >= REPLY_CHARS) break;
  }
  return texts;
}
