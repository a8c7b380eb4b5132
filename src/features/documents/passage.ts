import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";

/** A part of a document's text, and its location. */
export interface Passage {
  text: string;
  place?: { unit: "page" | "slide"; at: number } | { unit: "section" | "time"; at: string };
}

export const tooLarge = (what: string) => new HoldfastError("too_large", `${what}. Split it, and ingest the parts.`);

export const tooMuchText = () =>
  tooLarge(
    `The document has more than ${LIMITS.documentTextBytes / MIB} MiB of text, or ${LIMITS.documentChunks} pages or chunks`,
  );
