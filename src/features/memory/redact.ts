import pMap from "p-map";
import { entryPath, indexLine, linesOf } from "../../config/index-format.ts";
import { fileNameOf, parseNote } from "../../config/note.ts";
import { isNote, isSource, splitPrivate } from "../../config/paths.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { REDACTED } from "../../contract/memory.ts";
import {
  type AgentHost,
  auditEntry,
  excerptOf,
  type FileStore,
  indexOf,
  isMemory,
  toChanges,
  toText,
  type VersionRow,
} from "../../core/index.ts";

/** Each read is a subrequest. Later versions of the index are redacted without being read. */
const MAX_INDEX_READS = 2000;
/** A shorter line of a prompt could be part of a file by chance. */
const MIN_FRAGMENT_CHARS = 12;
/** Every note in a prompt has these lines. */
const COMMON_FIELD = /^(type|confidence|last_seen): \S+$/;

/** A version that is about to be redacted, and the file's current text. */
interface Redaction {
  version: VersionRow;
  text: string;
  current: string | null;
  /** A note's or a page's name and description, unless the file still has them. */
  labels: string[];
}

/** Erases a past version and the copies that Holdfast made of it. The version goes last, so a failure can be retried. */
export async function redactVersion(host: AgentHost, id: string, actor: string): Promise<string[]> {
  const { agent, files, proposals, ledger, now } = host;
  const redaction = await readRedaction(files, files.findRedactable(id));
  const index = redaction.labels.length > 0 ? indexOf(redaction.version.path) : undefined;
  if (index !== undefined) await replaceEntry(files, index, redaction, actor);
  const copies = index === undefined ? [] : await versionsWithEntry(files, index, redaction);
  await redactPrompts(host, redaction);

  return files.redact(id, { copies, labels: redaction.labels }, (versions) => {
    proposals.redact(versions);
    ledger.add(auditEntry({ actor, action: "version.redacted", agent, details: { versions } }, now()));
  });
}

async function readRedaction(files: FileStore, version: VersionRow): Promise<Redaction> {
  const { path } = splitPrivate(version.path);
  const isQuoted = !version.redacted && (isSource(version.path) || isMemory(path) || indexOf(path) !== undefined);
  const bytes = isQuoted ? (await files.readVersion(version.id)).bytes : null;
  if (!bytes) return { version, text: "", current: null, labels: [] };

  const text = toText(excerptOf(version.path, bytes) ?? bytes);
  const current = await files.readText(version.path);
  const labelsOf = (content: string | null) => {
    const note = content === null || indexOf(path) === undefined ? undefined : parseNote(path, content).note;
    return note ? [note.name, note.description] : [];
  };
  const kept = labelsOf(current).join("\n");
  return { version, text, current, labels: labelsOf(text).filter((label) => !kept.includes(label)) };
}

/** Whether this line of an index lists the file under one of the labels. An index escapes some characters. */
function isEntryOf({ version, labels }: Redaction, line: string): boolean {
  const unescaped = (text: string) => text.replaceAll("\\", "");
  return (
    entryPath(line) === `memory/${fileNameOf(version.path)}` &&
    labels.some((label) => unescaped(line).includes(unescaped(label)))
  );
}

async function replaceEntry(files: FileStore, index: string, redaction: Redaction, author: string): Promise<void> {
  const { path, id } = redaction.version;
  const note = redaction.current === null ? undefined : parseNote(path, redaction.current).note;
  const replaced = (line: string) => (note ? line.replace(line.trim(), () => indexLine({ ...note, path })) : "");
  const edit = async () => {
    const corrected = await files.view([]).readText(index);
    if (corrected === null) return toChanges({});
    const lines = linesOf(corrected).map((line) => (isEntryOf(redaction, line) ? replaced(line) : line));
    return toChanges({ [index]: lines.join("") });
  };
  await files.commit(edit, { author, message: `Redact version ${id}` });
}

async function versionsWithEntry(files: FileStore, index: string, redaction: Redaction): Promise<string[]> {
  const current = files.tree.file(index)?.versionId;
  const [first = redaction.version] = files.tree.history(redaction.version.path);
  const past = files.tree.history(index).filter(({ id, sha256 }) => sha256 !== null && id !== current);
  // The version that was current when the file was first written may list it already.
  const atFirstWrite = past.findLastIndex(({ commitSeq }) => commitSeq <= first.commitSeq);

  const hasEntry = async (id: string) => {
    const { bytes } = await files.readVersion(id);
    return linesOf(bytes ? toText(bytes) : "").some((line) => isEntryOf(redaction, line));
  };
  const found = await pMap(
    past.slice(Math.max(0, atFirstWrite)),
    async ({ id }, position) => (position >= MAX_INDEX_READS || (await hasEntry(id)) ? [id] : []),
    CONNECTION_LIMIT,
  );
  return found.flat();
}

/** Works by line, since a prompt may hold only part of a file. Lines that are in the current prompt stay. */
async function redactPrompts(host: AgentHost, redaction: Redaction): Promise<void> {
  const { version, text, current, labels } = redaction;
  if (text === "") return;
  const trimmedLines = (block: string) => linesOf(block).map((line) => line.trim());
  const { owner, path } = splitPrivate(version.path);
  const currentLines = new Set(host.files.prompt(await host.today(), owner ? [owner] : []).flatMap(trimmedLines));
  const written = new Set([...trimmedLines(text), ...(isNote(path) ? labels.map((label) => `name: ${label}`) : [])]);

  const isCopy = (line: string) => {
    if (currentLines.has(line) || COMMON_FIELD.test(line) || !/[\p{L}\p{N}]/u.test(line)) return false;
    if (isEntryOf(redaction, line)) return true;
    return (
      (written.has(line) || (line.length >= MIN_FRAGMENT_CHARS && text.includes(line))) && !current?.includes(line)
    );
  };
  await host.texts.rewrite((prompt) => prompt.replace(/.+/g, (line) => (isCopy(line.trim()) ? REDACTED : line)));
}
