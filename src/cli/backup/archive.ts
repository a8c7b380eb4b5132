import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { BackupManifest } from "../../contract/backup.ts";
import { messageOf } from "../../contract/errors.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { saveWhole } from "../save-whole.ts";

// An archive is gzipped JSON Lines: a header, the pages as the API returned them, and a footer with a checksum.

const LAYOUT = 1;
const HEADING = '{"holdfast_backup":';
const END = '{"end":';

/** Only the file's owner can read the archive. */
export async function writeArchive(file: string, manifest: BackupManifest, pages: AsyncIterable<string>) {
  async function* lines() {
    const heading = `${JSON.stringify({ holdfast_backup: LAYOUT, ...manifest })}\n`;
    const hash = createHash("sha256").update(heading);
    yield heading;
    for await (const page of pages) {
      hash.update(`${page}\n`);
      yield `${page}\n`;
    }
    yield `${endOf(hash.digest("hex"))}\n`;
  }

  await saveWhole(file, (draft) => pipeline(lines, createGzip(), draft), 0o600);
}

const endOf = (sha256: string) => JSON.stringify({ end: { sha256 } });

/** Reads the entire archive, so that a restore never starts on one that it cannot finish. */
export async function checkArchive(file: string): Promise<{ manifest: BackupManifest; pages: number }> {
  const hash = createHash("sha256");
  let manifest: BackupManifest | undefined;
  let end: string | undefined;
  let pages = 0;
  for await (const line of linesOf(file)) {
    if (end !== undefined) throw damaged(file, "it has data after its footer");
    if (manifest && line.startsWith(END)) end = line;
    else hash.update(`${line}\n`);
    if (manifest && end === undefined) pages++;
    manifest ??= readHeading(file, line);
  }
  if (!manifest) throw notABackup(file);
  if (end === undefined) throw cutOff(file);
  if (end !== endOf(hash.digest("hex"))) throw damaged(file, "its checksum is wrong");
  return { manifest, pages };
}

export async function* pagesIn(file: string): AsyncGenerator<string> {
  for await (const line of linesOf(file)) if (!line.startsWith(HEADING) && !line.startsWith(END)) yield line;
}

function readHeading(file: string, line: string): BackupManifest {
  if (!line.startsWith(HEADING)) throw notABackup(file);
  if (Number.parseInt(line.slice(HEADING.length), 10) > LAYOUT)
    throw new CommandError(`${file} is from a newer release of Holdfast. Upgrade, and restore it again.`);
  try {
    return BackupManifest.parse(JSON.parse(line));
  } catch {
    throw damaged(file, "its header cannot be read");
  }
}

/** Avoids `readline`, which buffers without limit and also splits lines at U+2028. */
async function* linesOf(file: string): AsyncGenerator<string> {
  const text = createGunzip().setEncoding("utf8");
  const source = createReadStream(file).on("error", (error) => text.destroy(error));
  let rest = "";
  try {
    for await (const chunk of source.pipe(text)) {
      const [first = "", ...later]: string[] = chunk.split("\n");
      rest += first;
      for (const start of later) {
        yield rest;
        rest = start;
      }
    }
  } catch (error) {
    if (hasCode(error, "ENOENT")) throw new CommandError(`There is no file ${file}.`);
    if (hasCode(error, "EISDIR"))
      throw new CommandError(`${file} is a folder. Pass the file that \`holdfast backup\` created.`);
    if (hasCode(error, "Z_BUF_ERROR")) throw cutOff(file);
    if (!hasCode(error, "Z_DATA_ERROR")) throw error;
    throw messageOf(error) === "incorrect header check" ? notABackup(file) : damaged(file, messageOf(error));
  } finally {
    source.destroy();
  }
}

const UNCHANGED = "Nothing was restored.";
const notABackup = (file: string) =>
  new CommandError(`${file} is not a backup. Pass the file that \`holdfast backup\` created, without unzipping it.`);
const cutOff = (file: string) => new CommandError(`${file} is truncated. ${UNCHANGED} Copy it again, or use another.`);
const damaged = (file: string, sign: string) =>
  new CommandError(`${file} is damaged: ${sign}. ${UNCHANGED} Copy it again, or use another.`);
