import { KIB } from "../../../../contract/limits.ts";
import type { Entry } from "../entries.ts";
import { shorten } from "./cut.ts";

/** A summary needs what a tool found, not all of it. */
const RESULT_CHARS = 4000;

/** A part is a run's input, which must fit a row however it is escaped. */
const MAX_PART_BYTES = 600 * KIB;

/** More are needed only after a change to a far smaller model. Then the middle is skipped. */
const MAX_PARTS = 8;

/** The entries as plain text, in parts that one call each can read. Any model accepts another's turns as text. */
export function transcriptParts(entries: readonly Entry[], partBytes: number): string[] {
  const bytes = Buffer.from(
    entries
      .flatMap(linesOf)
      .join("\n\n")
      .replace(/[^\P{Cc}\n\t]/gu, " "),
  );
  const count = Math.ceil(bytes.length / Math.min(partBytes, MAX_PART_BYTES));
  const size = Math.ceil(bytes.length / count);
  const starts = Array.from({ length: count }, (_, index) => index * size);
  starts.splice(1, Math.max(0, starts.length - MAX_PARTS));
  return starts.map((start) => bytes.toString("utf8", start, start + size));
}

function linesOf(entry: Entry): string[] {
  if (entry.role === "user") {
    const said = `${entry.summary === undefined ? "USER" : "EARLIER"}: ${entry.summary ?? entry.text}`;
    return [said, ...(entry.attachments ?? []).map(({ mediaType }) => `ATTACHED, and not shown here: ${mediaType}`)];
  }
  const calls = entry.parts.filter((part) => part.type === "tool_call");
  return [
    ...entry.parts.flatMap((part) => (part.type === "text" ? `ASSISTANT: ${part.text}` : [])),
    ...calls.flatMap((call, position) => [
      `CALL ${call.name}: ${shorten(call.arguments, RESULT_CHARS)}`,
      `RESULT: ${shorten(entry.answers[position]?.text ?? "It did not run.", RESULT_CHARS)}`,
    ]),
  ];
}
