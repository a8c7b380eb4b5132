/** Control characters, less tab and line ends. A lone carriage return could overwrite what is on the screen. */
const CONTROLS = /(?![\t\n]|\r\n)\p{Cc}/gu;

/** Text that a terminal shows and never obeys. Each character is judged alone, so a stream can be split anywhere. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (character) => (character === "\r" ? "" : "\uFFFD"));
}

/** What is to be printed once the question on the screen is over. */
let held: (() => void)[] | undefined;

function send(stream: NodeJS.WriteStream, text: string): void {
  if (held) held.push(() => send(stream, text));
  else stream.write(printable(text));
}

/** Prints nothing until the work is done, so that a question stays the last thing on the screen. */
export async function holdingOutput<Result>(work: () => Promise<Result>): Promise<Result> {
  const mine: typeof held = [];
  held = mine;
  try {
    return await work();
  } finally {
    held = undefined;
    for (const release of mine) release();
  }
}

/** Everything that the command prints goes through this file, because much of it was written by models. */
export function write(text: string): void {
  send(process.stdout, text);
}

export function print(line: string): void {
  write(`${line}\n`);
}

/** For the person and not the pipe. */
export function note(line: string): void {
  send(process.stderr, `${line}\n`);
}

export function printJson(value: unknown): void {
  // JSON.stringify leaves DEL and the C1 controls as they are.
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0).replace(CONTROLS, escaped));
}

/** The result of a command: as it came with `--json`, or else in words. */
export function show<Result>({ json }: { json?: boolean }, result: Result, describe: (result: Result) => string): void {
  if (json) printJson(result);
  else print(describe(result));
}
