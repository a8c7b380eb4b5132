import * as z from "zod";
import type { Diagnostic } from "../contract/agents.ts";
import { Confidence, NoteType } from "../contract/memory.ts";
import { createReport } from "./report.ts";
import { readFrontMatter } from "./text/front-matter.ts";
import { oneLine } from "./text/lines.ts";

export interface Note {
  name: string;
  description: string;
  type: NoteType;
  confidence: Confidence;
  /** YYYY-MM-DD, as is `expiresAt`. */
  lastSeen: string | null;
  pinned: boolean;
  archived: boolean;
  supersededBy: string | null;
  expiresAt: string | null;
  body: string;
}

/** Twice what a capture may write. Longer text is cut, since each is a line of the index. */
const MAX_FIELD_CHARS = 400;

const Text = z
  .union([z.string(), z.number(), z.boolean()])
  .transform((value) => oneLine(String(value)).slice(0, MAX_FIELD_CHARS).toWellFormed());
const Word = z.string().trim().toLowerCase();
/** YAML 1.1 also spells these `yes` and `no`. */
export const Flag = z.union([z.boolean(), z.stringbool()], "write true or false");
const Day = z
  .string()
  .transform((text) => text.replace(/[T ].*$/s, ""))
  .pipe(z.iso.date());
const Type = Word.pipe(NoteType);
const Level = Word.pipe(Confidence);

/** Never throws: a field that cannot be read gets its default and a warning. */
export function parseNote(path: string, text: string): { note: Note; diagnostics: Diagnostic[] } {
  const report = createReport();
  const { fields, body, problem, lineOf } = readFrontMatter(text);
  if (problem) {
    report.warn({ path, line: problem.line }, `The front matter is broken, but the note is kept. ${problem.message}`);
  }

  function field<Value>(key: string, schema: z.ZodType<Value>, expected: string): Value | undefined {
    const written = fields[key];
    if (written === undefined || written === null || written === "") return undefined;
    const { data, success } = schema.safeParse(written);
    if (!success) report.warn({ path, line: lineOf(key) }, `\`${key}\` is ignored; write ${expected}`);
    return data;
  }

  const note: Note = {
    name: field("name", Text, "it in quotes") || fileNameOf(path).replace(/\.md$/i, ""),
    description: field("description", Text, "it in quotes") ?? "",
    type: field("type", Type, `one of ${NoteType.options.join(", ")}`) ?? "reference",
    confidence: field("confidence", Level, "high, medium or low") ?? "medium",
    lastSeen: field("last_seen", Day, "a date as YYYY-MM-DD") ?? null,
    pinned: field("pinned", Flag, "true or false") ?? false,
    archived: field("archived", Flag, "true or false") ?? false,
    supersededBy: field("superseded_by", Text, "a file's name") || null,
    expiresAt: field("expires_at", Day, "a date as YYYY-MM-DD") ?? null,
    body: body.replace(/^\s*\n/, "").trimEnd(),
  };
  return { note, diagnostics: report.diagnostics() };
}

export function fileNameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
