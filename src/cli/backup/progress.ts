import { printable, printErr } from "../terminal.ts";

/** How often progress is printed when stderr is not a terminal. */
const LINE_EVERY_MS = 5000;

export const formatSize = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** Updates one line in place on a terminal. Otherwise prints a new line every few seconds. */
export function startProgress() {
  let shownAt = -Infinity;
  const { stderr } = process;
  return {
    show(text: string): void {
      if (stderr.isTTY) return void stderr.write(`\r\x1b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}`);
      if (Date.now() - shownAt < LINE_EVERY_MS) return;
      shownAt = Date.now();
      printErr(text);
    },
    end(): void {
      if (stderr.isTTY) stderr.write("\r\x1b[K");
    },
  };
}
