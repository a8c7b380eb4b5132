import { createReadStream, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { TextDecoder } from "node:util";
import { LIMITS, MIB } from "../contract/limits.ts";
import { CommandError, hasCode } from "./command-error.ts";
import { printErr } from "./terminal.ts";

const UTF16_BY_BOM: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

export const sourceLabel = (source: string) => (source === "-" ? "Standard input" : source);

/** The bytes of a file, or of standard input for "-". Undefined if there are more than `maxBytes`. */
export async function readBytes(source: string, maxBytes: number): Promise<Buffer | undefined> {
  if (source !== "-" && statSync(source).isDirectory()) throw new CommandError(`${source} is a folder. Pass a file.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source === "-" ? process.stdin : createReadStream(source)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) return undefined;
  }
  return Buffer.concat(chunks);
}

/** Decodes a stream as UTF-8, or as UTF-16 if it starts with that byte order mark. */
async function* decode(chunks: AsyncIterable<Buffer> | Buffer[], source: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  try {
    for await (const bytes of chunks) {
      decoder ??= new TextDecoder(UTF16_BY_BOM[bytes.toString("hex", 0, 2)] ?? "utf-8", { fatal: true });
      yield decoder.decode(bytes, { stream: true });
    }
    yield decoder?.decode() ?? "";
  } catch (error) {
    if (!hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA")) throw error;
    throw new CommandError(`${sourceLabel(source)} is not text. Save it as UTF-8.`);
  }
}

/** The text of a file, or of standard input for "-". */
export async function readInput(source: string): Promise<string> {
  if (source === "-" && process.stdin.isTTY) printErr("Reading standard input. End it with Ctrl-D.");

  const bytes = await readBytes(source, LIMITS.runBodyBytes);
  if (!bytes)
    throw new CommandError(`${sourceLabel(source)} is over ${LIMITS.runBodyBytes / MIB} MiB, the request size limit.`);
  return (await Array.fromAsync(decode([bytes], source))).join("");
}

/** The lines of standard input that are not blank, each as soon as it has arrived. */
export async function* readLines(): AsyncGenerator<string> {
  let rest = "";
  for await (const text of decode(process.stdin, "-")) {
    const lines = (rest + text).split(/[\r\n]\uFEFF?/);
    rest = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim() !== "");
  }
  if (rest.trim() !== "") yield rest;
}

/** Reads a line without echo from a terminal, or else all of stdin without its trailing newline. */
export async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readInput("-")).replace(/\r?\n$/, "");

  const terminal = createInterface({ input: process.stdin, terminal: true });
  const lines: string[] = [];
  printErr(prompt);
  // The rest of a paste arrives with its first line.
  await new Promise((resolve) => terminal.on("line", (line) => resolve(lines.push(line))).on("close", resolve));
  terminal.close();
  const [first = "", ...rest] = [...lines, lines.length > 0 ? terminal.line : ""];
  if (rest.join("").trim() === "") return first;
  throw new CommandError("The value has more than one line. Read it from a file with < FILE.");
}

/** Returns the argument, or standard input if the argument is "-". */
export const textOrStdin = async (text: string): Promise<string> => (text === "-" ? readInput(text) : text);
