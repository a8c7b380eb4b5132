import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { BackupManifest } from "../../contract/backup.ts";
import { messageOf } from "../../contract/errors.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { streamToFile } from "../stream-to-file.ts";

// An archive is gzipped JSON Lines: a header, the pages as the API returned them, and a footer with a checksum.

const FORMAT_VERSION = 1;
const HEADER = '{"holdfast_backup":';
const FOOTER = '{"end":';

/** Only the file's owner can read the archive. */
export async function writeArchive(file: string, manifest: BackupManifest, pages: AsyncIterable<string>) {
  async function* lines() {
    const header = `${JSON.stringify({ holdfast_backup: FORMAT_VERSION, ...manifest })}\n`;
    const hash = createHash("sha256").update(header);
    yield header;
    for await (const page of pages) {
      hash.update(`${page}\n`);
      yield `${page}\n`;
    }
    yield `${formatFooter(hash.digest("hex"))}\n`;
  }

  await streamToFile(file, (stream) => pipeline(lines, createGzip(), stream), 0o600);
}

const formatFooter = (sha256: string) => JSON.stringify({ end: { sha256 } });

/** Reads the entire archive, so that a restore never starts on one that it cannot finish. */
export async function checkArchive(file: string): Promise<{ manifest: BackupManifest; pages: number }> {
  const hash = createHash("sha256");
  let manifest: BackupManifest | undefined;
  let footer: string | undefined;
  let pages = 0;
  for await (const line of readLines(file)) {
    if (footer !== undefined) throw damaged(file, "it has data after its footer");
    if (manifest && line.startsWith(FOOTER)) footer = line;
    else hash.update(`${line}\n`);
    if (manifest && footer === undefined) pages++;
    manifest ??= parseHeader(file, line);
  }
  if (!manifest) throw notABackup(file);
  if (footer === undefined) throw truncated(file);
  if (footer !== formatFooter(hash.digest("hex"))) throw damaged(file, "its checksum is wrong");
  return { manifest, pages };
}

export async function* readPages(file: string): AsyncGenerator<string> {
  for await (const line of readLines(file)) if (!line.startsWith(HEADER) && !line.startsWith(FOOTER)) yield line;
}

function parseHeader(file: string, line: string): BackupManifest {
  if (!line.startsWith(HEADER)) throw notABackup(file);
  if (Number.parseInt(line.slice(HEADER.length), 10) > FORMAT_VERSION)
    throw new CommandError(`${file} is from a newer release of Holdfast. Upgrade, and restore it again.`);
  try {
    return BackupManifest.parse(JSON.parse(line));
  } catch {
    throw damaged(file, "its header cannot be read");
  }
}

/** Avoids `readline`, which buffers without limit and also splits lines at U+2028. */
async function* readLines(file: string): AsyncGenerator<string> {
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
    if (hasCode(error, "Z_BUF_ERROR")) throw truncated(file);
    if (!hasCode(error, "Z_DATA_ERROR")) throw error;
    throw messageOf(error) === "incorrect header check" ? notABackup(file) : damaged(file, messageOf(error));
  } finally {
    source.destroy();
  }
}

const REMEDY = "Nothing was restored. Copy it again, or use another backup.";
const notABackup = (file: string) =>
  new CommandError(`${file} is not a backup. Pass the file that \`holdfast backup\` created, without unzipping it.`);
const truncated = (file: string) => new CommandError(`${file} is truncated. ${REMEDY}`);
const damaged = (file: string, reason: string) => new CommandError(`${file} is damaged: ${reason}. ${REMEDY}`);
