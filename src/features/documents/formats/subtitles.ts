import { DomUtils, parseDocument } from "htmlparser2";
import { parseText } from "media-captions";
import { type Passage, tooLarge } from "../passage.ts";

const MAX_LINES = 200_000;
const MAX_CUE_CHARS = 5000;

const formatTime = (seconds: number) =>
  [seconds / 3600, (seconds / 60) % 60, seconds % 60]
    .map((part) => String(Math.floor(part)).padStart(2, "0"))
    .join(":");

export async function readSubtitles(text: string, type: "srt" | "vtt"): Promise<Passage[]> {
  // The library takes quadratic time over a long run of spaces.
  const normalized = text.trim().replace(/[^\S\n]{2,}/g, " ");
  const lines = normalized.split("\n", MAX_LINES + 1);
  if (lines.length > MAX_LINES) throw tooLarge(`The subtitles have more than ${MAX_LINES} lines`);
  for (const line of lines) checkLength(line);
  const { cues } = await parseText(`${normalized}\n\n`, {
    type,
    errors: true,
    onError({ line, message }) {
      throw new Error(`Line ${line}: ${message}`);
    },
  });

  let shown = new Set<string>();
  return cues.map((cue) => {
    checkLength(cue.text);
    const markup = cue.text.replace(/<v[^\s<>]* ([^>]{1,100})>/g, "$1: ").replace(/<[\d:.]+>|\{\\an\d\}/g, "");
    const lines = DomUtils.textContent(parseDocument(markup))
      .split("\n")
      .map((line) => line.trim());
    // Automatic captions roll: each cue repeats the line before it.
    const fresh = lines.filter((line) => line !== "" && !shown.has(line));
    shown = new Set(lines);
    return { text: fresh.join(" "), place: { unit: "time", at: formatTime(cue.startTime) } };
  });
}

function checkLength(text: string): void {
  if (text.length > MAX_CUE_CHARS) throw tooLarge(`A cue has more than ${MAX_CUE_CHARS} characters`);
}
