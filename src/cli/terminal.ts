/** Control characters other than tab and newline. A lone carriage return could overwrite text on the screen. */
const CONTROLS = /(?![\t\n]|\r\n)\p{Cc}/gu;

/** Neutralizes terminal control characters. Each is handled on its own, so a stream can be split anywhere. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (character) => (character === "\r" ? "" : "\uFFFD"));
}

/** Output that is buffered until the current prompt is answered. */
let buffered: (() => void)[] | undefined;

function send(stream: NodeJS.WriteStream, text: string): void {
  if (buffered) buffered.push(() => send(stream, text));
  else stream.write(printable(text));
}

/** Buffers output until `work` finishes, so that a prompt stays last on the screen. */
export async function withOutputBuffered<Result>(work: () => Promise<Result>): Promise<Result> {
  const buffer: typeof buffered = [];
  buffered = buffer;
  try {
    return await work();
  } finally {
    buffered = undefined;
    for (const release of buffer) release();
  }
}

/** All CLI output goes through this file, because much of it is untrusted model output. */
export function write(text: string): void {
  send(process.stdout, text);
}

export function print(line: string): void {
  write(`${line}\n`);
}

/** Prints to stderr, so that the line stays out of piped output. */
export function printErr(line: string): void {
  send(process.stderr, `${line}\n`);
}

export function printJson(value: unknown): void {
  // JSON.stringify leaves DEL and the C1 controls as they are.
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0).replace(CONTROLS, escaped));
}

/** Prints a command's result: as JSON with `--json`, or else as text. */
export function show<Result>({ json }: { json?: boolean }, result: Result, describe: (result: Result) => string): void {
  if (json) printJson(result);
  else print(describe(result));
}
