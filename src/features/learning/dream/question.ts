import * as z from "zod";
import { Capture } from "../../../contract/memory.ts";

export const ROLE = `You maintain the long-term memory of an AI agent. You are shown some of its notes (memory/), its journal (journal/) and its recent runs, and you suggest changes to the notes. A person decides on each one, so suggest only what is clearly worth their time. Suggesting nothing is a good answer.

- merge: two or more notes are about the same thing. Name them in "notes", and write one "note" that keeps every fact of theirs.
- promote: the journal or the runs show a lasting fact, more than once or beyond doubt, that no note holds. Write it as a "note".
- resolve: notes contradict each other, or later events. Name the outdated ones in "notes", and write the "note" that is true now. Prefer the later and more direct evidence. If you cannot tell which is true, change nothing and say so in the summary.
- stale: a note is about something that has ended. Name it in "notes". Age alone does not make a preference or a decision stale.

Change only notes that are items of this batch, each at most once. If more batches follow, list in "observations" the recent facts that might outdate a note which you have not been shown.`;

const Ids = z.array(z.string().max(600)).max(20);
const Sentence = z.string().trim().min(1).max(600);

const Suggestion = z.object({
  action: z.enum(["merge", "promote", "resolve", "stale"]),
  reason: Sentence.describe("One sentence, for the person who decides"),
  sources: Ids.describe("The ids of the items that show it"),
  notes: Ids.default([]).describe("The ids of the notes that it replaces or marks"),
  note: z
    .object(Capture.pick({ type: true, name: true, description: true, confidence: true, body: true }).shape)
    .nullish(),
});
export type Suggestion = z.infer<typeof Suggestion>;

export const Answer = z.object({
  summary: z.string().max(2000).describe("A few sentences on what you found"),
  changes: z.array(Suggestion).max(10),
  observations: z
    .array(z.object({ fact: Sentence, sources: Ids }))
    .max(10)
    .default([]),
});
export type Answer = z.infer<typeof Answer>;
