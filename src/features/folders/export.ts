import { HoldfastError } from "../../contract/errors.ts";
import type { Change } from "../../contract/folders.ts";
import { MIB } from "../../contract/limits.ts";
import type { Platform } from "../../core/index.ts";
import { streamOf } from "../../storage/streams.ts";
import { folderMethods, type RunTexts } from "./changes.ts";
import { type LogDay, type LogLine, logDays } from "./run-log.ts";
import { type ZipEntry, zipped } from "./zip.ts";

/** How much is read from the agent at a time, which bounds the Worker's memory. */
const BATCH = { files: 500, bytes: 4 * MIB };
/** Compressing more would exceed the CPU time limit of one request. */
const MAX_BYTES = 1024 * MIB;

/** The folder as a zip, made only as fast as it is read. */
export async function exportFolder(platform: Platform, agent: string): Promise<ReadableStream<Uint8Array>> {
  const { items } = await folderMethods(platform, agent).listChanges(undefined);
  if (items.reduce((total, { size }) => total + size, 0) > MAX_BYTES) {
    throw new HoldfastError("too_large", `An export holds at most ${MAX_BYTES / MIB} MiB. Use \`holdfast pull\`.`);
  }
  return streamOf(zipped(entriesOf(platform, agent, items)));
}

async function* entriesOf(platform: Platform, agent: string, files: Change[]): AsyncGenerator<ZipEntry> {
  const readVersions = (ids: string[]) => folderMethods(platform, agent).readVersions(ids);
  const readRunTexts = (ids: string[]) => folderMethods(platform, agent).readRunTexts(ids);
  const remaining = new Map(files.map((file) => [file.path, file]));
  for await (const day of logDays(platform.ledger, agent)) {
    const path = `log/${day.label.slice(0, "YYYY-MM".length)}/${day.label}.jsonl`;
    const stored = remaining.get(path);
    remaining.delete(path);
    const [bytes = new Uint8Array()] = stored ? await readVersions([stored.version_id]) : [];
    yield [path, withRuns(bytes, withFullTexts(day.runs, readRunTexts))];
  }
  for (const batch of batchesOf(remaining.values())) {
    const contents = await readVersions(batch.map(({ version_id }) => version_id));
    for (const [index, { path }] of batch.entries()) yield [path, contents.slice(index, index + 1)];
  }
}

/** A log that came with the folder keeps its bytes, and gains the runs that it lacks. */
async function* withRuns(stored: Uint8Array, runs: LogDay["runs"]): AsyncGenerator<Uint8Array> {
  yield stored;
  const text = new TextDecoder().decode(stored);
  const storedIds = new Set(Array.from(text.matchAll(/"run_id": ?"([^"]+)"/g), ([, id]) => id));
  let separator = text === "" || text.endsWith("\n") ? "" : "\n";
  for await (const page of runs) {
    const lines = page.filter(({ run_id }) => !storedIds.has(run_id)).map((run) => `${JSON.stringify(run)}\n`);
    if (lines.length === 0) continue;
    yield new TextEncoder().encode(separator + lines.join(""));
    separator = "";
  }
}

/** The ledger has only the start of a long text. A page is split where the agent's reply ends. */
async function* withFullTexts(
  pages: LogDay["runs"],
  read: (ids: string[]) => Promise<RunTexts[]>,
): AsyncGenerator<LogLine[]> {
  for await (const page of pages) {
    for (let remaining = page; remaining.length > 0; ) {
      const ids = remaining.filter(({ truncated }) => truncated).map(({ run_id }) => run_id);
      const texts = ids.length > 0 ? await read(ids) : [];
      const byId = new Map(texts.map((full, index) => [ids[index], full]));
      const unread = remaining.findIndex(({ run_id }) => run_id === ids[texts.length]);
      const part = unread === -1 ? remaining : remaining.slice(0, unread);
      yield part.map((line) => {
        const full = byId.get(line.run_id);
        return full ? { ...line, summary: full.input, output: full.output ?? undefined, truncated: undefined } : line;
      });
      remaining = remaining.slice(part.length);
    }
  }
}

function* batchesOf(files: Iterable<Change>): Generator<Change[]> {
  let batch: Change[] = [];
  let bytes = 0;
  for (const file of files) {
    if (batch.length === BATCH.files || (batch.length > 0 && bytes + file.size > BATCH.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  if (batch.length > 0) yield batch;
}
