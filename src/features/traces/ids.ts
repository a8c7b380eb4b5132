import type { RunState } from "../../core/index.ts";
import { sha256 } from "../../storage/ids.ts";

// Ids derive from the ids of runs, so a child in another object finds its parent's span with nothing handed to it.

/** A whole tree of runs is one trace. */
export const traceIdOf = ({ head, request }: RunState): string =>
  sha256(`trace/${request.ancestors.at(-1)?.run ?? head.id}`).slice(0, 32);

/** `start` is the span, in a child's parent, that started the child. */
export const spanId = (kind: "run" | "model" | "tool" | "start", subject: string): string =>
  sha256(`${kind}/${subject}`).slice(0, 16);
