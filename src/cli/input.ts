import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { LIMITS, MIB } from "../contract/limits.ts";
import { CommandError } from "./command-error.ts";
import { note } from "./terminal.ts";

const UTF16_BY_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** The bytes of a file, or of standard input for "-". Undefined if there are more than `maxBytes`. */
export async function readBytes(source: string, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source === "-" ? process.stdin : createReadStream(source)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) return undefined;
  }
  return Buffer.concat(chunks);
}

/** The text of a file, or of standard input for "-". It is UTF-8 unless a byte order mark says UTF-16. */
export async function readInput(source: string): Promise<string> {
  const fromStdin = source === "-";
  const name = fromStdin ? "Standard input" : source;
  if (fromStdin && process.stdin.isTTY) note("Reading standard input. End it with Ctrl-D.");

  const bytes = await readBytes(source, LIMITS.runBodyBytes);
  if (!bytes)
    throw new CommandError(`${name} is over ${LIMITS.runBodyBytes / MIB} MiB, more than a request may carry.`);
  try {
    return new TextDecoder(UTF16_BY_MARK[bytes.toString("hex", 0, 2)] ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError(`${name} is not text. Save it as UTF-8.`);
  }
}

/** A line typed without echo, or else all of standard input less the line end that `echo` adds. */
export async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readInput("-")).replace(/\r?\n$/, "");

  const lines = createInterface({ input: process.stdin, terminal: true });
  note(prompt);
  try {
    for await (const line of lines) return line;
    return "";
  } finally {
    lines.close();
  }
}

/** An argument's own text, or standard input for "-". */
export const textOrStdin = async (text: string): Promise<string> => (text === "-" ? readInput(text) : text);
