import { note, printable } from "../terminal.ts";

/** In a log, where a line cannot be written over. */
const LINE_EVERY_MS = 5000;

export const size = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** One line that is written over on a terminal, and a line now and then elsewhere. */
export function startProgress() {
  let shownAt = -Infinity;
  const { stderr } = process;
  return {
    show(text: string): void {
      if (stderr.isTTY) return void stderr.write(`\r\x1b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}`);
      if (Date.now() - shownAt < LINE_EVERY_MS) return;
      shownAt = Date.now();
      note(text);
    },
    end(): void {
      if (stderr.isTTY) stderr.write("\r\x1b[K");
    },
  };
}
