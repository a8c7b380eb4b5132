import { generateIndex, INDEX_PATH, type ListedNote, withEntry, withoutEntries } from "../../config/index-format.ts";
import { fileNameOf, parseNote } from "../../config/note.ts";
import { isNote } from "../../config/paths.ts";
import { quote } from "../../config/report.ts";
import { editFrontMatter, readFrontMatter } from "../../config/text/front-matter.ts";
import { normalizeText, oneLine } from "../../config/text/lines.ts";
import { outlineOf } from "../../config/text/markdown.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Capture } from "../../contract/memory.ts";
import { sha256 } from "../../storage/ids.ts";

/** Merging appends to a note, so its size needs a limit. */
const MAX_NOTE_CHARS = 256_000;
/** With the type and a hash, this keeps a file's name within the 255 bytes that file systems allow. */
const MAX_SLUG_BYTES = 200;

export interface CaptureContext {
  /** YYYY-MM-DD. */
  today: string;
  read: (path: string) => Promise<string | null>;
  /** The live notes. Called only when there is no index yet. */
  listed: () => ListedNote[];
}

export interface CapturePlan {
  path: string;
  /** Always the note and the index, which are unchanged if the capture has been made before. */
  writes: Record<string, string>;
}

export async function planCapture(written: Capture, { today, read, listed }: CaptureContext): Promise<CapturePlan> {
  const capture = normalize(written);
  const target = capture.merge_into ? await findNote("merge_into", capture.merge_into, read) : undefined;
  const outdated = capture.supersedes ? await findNote("supersedes", capture.supersedes, read) : undefined;
  const path = target?.path ?? `memory/${capture.type}_${slugOf(capture.name)}.md`;
  const existing = target?.text ?? (await read(path));
  const retired = outdated?.path === path ? undefined : outdated;
  const rewrites = outdated?.path === path;

  const change = { capture, today, path, supersedes: retired && fileNameOf(retired.path) };
  let text: string;
  if (existing === null) text = newNote(change);
  else if (rewrites) text = rewrittenNote(existing, change);
  else text = target ? mergedNote(existing, change) : repeatedNote(existing, change);

  const writes = { [path]: text };
  const { note } = parseNote(path, text);
  let index = (await read(INDEX_PATH)) ?? generateIndex(listed());
  if (existing === null || rewrites) index = withoutEntries(index, [path]);
  if (retired) {
    writes[retired.path] = editFrontMatter(retired.text, { superseded_by: fileNameOf(path) });
    index = withoutEntries(index, [retired.path]);
  }
  return { path, writes: { ...writes, [INDEX_PATH]: withEntry(index, { path, ...note }) } };
}

/** The JSON text of each closed `atomic_capture` fence. One quoted inside another fence is only an example. */
export function findFencedCaptures(text: string): string[] {
  return outlineOf(text)
    .fences.filter(({ opener, tag, closed }) => closed && tag === "atomic_capture" && /^`{3,4}$/.test(opener))
    .map(({ lines }) => lines.join("\n"));
}

function normalize(capture: Capture): Capture {
  const line = (text: string) => oneLine(text.toWellFormed());
  return {
    ...capture,
    name: line(capture.name),
    description: line(capture.description),
    sources: capture.sources.map(line),
    tags: capture.tags?.map(line),
    body: normalizeText(capture.body.toWellFormed()).trim(),
  };
}

/** The vault format's slug, extended to every script. A hash is added if symbols or excess text are dropped. */
export function slugOf(name: string): string {
  const folded = name.toLowerCase().normalize();
  const words = (folded.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? []).join("_");
  const { read } = new TextEncoder().encodeInto(words, new Uint8Array(MAX_SLUG_BYTES));
  if (words !== "" && read === words.length && !/(?!\p{ASCII})\p{S}/u.test(folded)) return words;
  const hash = sha256(folded).slice(0, 8);
  return words === "" ? hash : `${words.slice(0, read)}_${hash}`;
}

async function findNote(key: string, written: string, read: CaptureContext["read"]) {
  const file = written.trim().replace(/^memory\//, "");
  const path = `memory/${/\.md$/i.test(file) ? file : `${file}.md`}`;
  const text = isNote(path) && !/[\\\p{Cc}]/u.test(path) ? await read(path) : null;
  if (text !== null) return { path, text };
  throw new HoldfastError(
    "not_found",
    `${key} names ${quote(written)}, which is not a note in memory/; give a file name from the index, or leave it out`,
  );
}

interface Change {
  capture: Capture;
  today: string;
  path: string;
  supersedes: string | undefined;
}

function newNote({ capture, today, supersedes }: Change): string {
  const { name, description, type, sources, confidence, pinned = false, expires_at = null, tags = [] } = capture;
  const identity = { schema_version: 1, name, description, type, captured: today, last_seen: today };
  const status = { pinned, expires_at, supersedes: supersedes ?? null, superseded_by: null };
  return editFrontMatter("", { ...identity, sources, confidence, ...status, tags }, capture.body);
}

/** A note that supersedes itself is replaced in place; its versions keep the old text. */
function rewrittenNote(text: string, change: Change): string {
  const { name, description, type, confidence, body } = change.capture;
  return editFrontMatter(text, { name, description, type, confidence, ...refreshedFields(text, change) }, body);
}

function repeatedNote(text: string, change: Change): string {
  const { note } = parseNote(change.path, text);
  const { name, description, type, body } = change.capture;
  const isSame = note.name === name && note.description === description && note.type === type;
  if (isSame && hasParagraphs(note.body, body)) return editFrontMatter(text, refreshedFields(text, change));
  const file = fileNameOf(change.path);
  throw new HoldfastError(
    "conflict",
    `${change.path} already holds another note. To add to it, set merge_into to "${file}"; ` +
      `to replace it, set supersedes to "${file}"; or choose another name`,
  );
}

function mergedNote(text: string, change: Change): string {
  const { path, capture } = change;
  const { note } = parseNote(path, text);
  if (note.supersededBy !== null) {
    const message = `${path} is superseded by ${quote(note.supersededBy)}; name a current note in merge_into, or none`;
    throw new HoldfastError("conflict", message);
  }
  const body = hasParagraphs(note.body, capture.body)
    ? undefined
    : `${note.body}\n\n${capture.body}`.replace(/^\n+/, "");
  const merged = editFrontMatter(text, refreshedFields(text, change), body);
  // Sources and tags accumulate too, and front matter over its size limit would no longer be parsed.
  const staysReadable = !readFrontMatter(merged).problem || readFrontMatter(text).problem;
  if (merged.length <= MAX_NOTE_CHARS && staysReadable) return merged;
  throw new HoldfastError("conflict", `${path} is full; leave merge_into out, and make a note with another name`);
}

function hasParagraphs(body: string, paragraphs: string): boolean {
  return `\n\n${body}\n\n`.includes(`\n\n${paragraphs}\n\n`);
}

/** The fields to update when a capture confirms a note. This also reactivates an expired, archived or superseded note. */
function refreshedFields(text: string, { capture, today, path, supersedes }: Change): Record<string, unknown> {
  const { fields } = readFrontMatter(text);
  const hasExpired = (parseNote(path, text).note.expiresAt ?? today) < today;
  const union = (old: unknown, added: string[]) => [...new Set([...[old ?? []].flat(), ...added])];
  return {
    last_seen: today,
    sources: union(fields.sources, capture.sources),
    ...(capture.tags?.length ? { tags: union(fields.tags, capture.tags) } : {}),
    ...(capture.pinned ? { pinned: true } : {}),
    ...(hasExpired ? { expires_at: null } : {}),
    ...(capture.expires_at ? { expires_at: capture.expires_at } : {}),
    ...(supersedes ? { supersedes } : {}),
    ...(fields.superseded_by ? { superseded_by: null } : {}),
    ...(fields.archived ? { archived: false } : {}),
  };
}
