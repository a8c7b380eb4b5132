import { diffArrays } from "diff";
import { diff3Merge } from "node-diff3";

/** In each of the three texts. */
const MAX_MERGE_LINES = 100_000;
/** Aligning costs the texts' length times this. Beyond it, everything from the first change to the last is one edit. */
const MAX_ALIGNED_LINES = 1000;

/** Replaces the base's lines from `start` up to `end`. The two are equal for an insertion. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/**
 * A three-way merge by line, in which edits of neighbouring lines merge. Returns undefined for a conflict: different
 * edits of one line, different insertions at one place, or a text that is too long.
 */
export function mergeTexts(texts: { base: string; ours: string; theirs: string }): string | undefined {
  if (texts.ours === texts.base || texts.ours === texts.theirs) return texts.theirs;
  if (texts.theirs === texts.base) return texts.ours;
  const [base, ours, theirs] = [linesOf(texts.base), linesOf(texts.ours), linesOf(texts.theirs)];
  if (Math.max(base.length, ours.length, theirs.length) > MAX_MERGE_LINES) return undefined;

  const [ourEdits, theirEdits] = [editsOf(base, ours), editsOf(base, theirs)];
  if (extendsDeletedBlock(base, ourEdits, theirEdits) || extendsDeletedBlock(base, theirEdits, ourEdits))
    return undefined;
  const merged = mergeEdits(base, ourEdits, theirEdits)?.join("\n");

  // Among repeated lines an edit has several possible places. Aligning from the end picks other ones, so a result that
  // depends on the choice is a conflict.
  const reversed = base.toReversed();
  const fromEnd = mergeEdits(reversed, editsOf(reversed, ours.toReversed()), editsOf(reversed, theirs.toReversed()));
  return merged === fromEnd?.reverse().join("\n") ? merged : undefined;
}

const linesOf = (text: string) => text.split("\n", MAX_MERGE_LINES + 1);

function editsOf(base: string[], changed: string[]): Edit[] {
  const shorter = Math.min(base.length, changed.length);
  let [head, tail] = [0, 0];
  while (head < shorter && base[head] === changed[head]) head++;
  while (head + tail < shorter && base.at(-1 - tail) === changed.at(-1 - tail)) tail++;
  const [before, after] = [base.slice(head, base.length - tail), changed.slice(head, changed.length - tail)];

  const changes = diffArrays(before, after, { maxEditLength: MAX_ALIGNED_LINES });
  if (!changes) return [{ start: head, end: head + before.length, lines: after }];

  const edits: Edit[] = [];
  let position = head;
  for (const { added, removed, value } of changes) {
    const end = added ? position : position + value.length;
    if (added || removed) {
      const open = edits.at(-1)?.end === position ? edits.pop() : undefined;
      edits.push({ start: open?.start ?? position, end, lines: added ? value : (open?.lines ?? []) });
    }
    position = end;
  }
  return edits.flatMap(lineByLine);
}

/** Splits an edit by line, so that it merges when both sides changed one line and only one side changed the next. */
function lineByLine(edit: Edit): Edit[] {
  if (edit.lines.length !== edit.end - edit.start) return [edit];
  return edit.lines.map((line, index) => ({ start: edit.start + index, end: edit.start + index + 1, lines: [line] }));
}

/** Whether one side adds to the end of a block that the other deletes. The addition would join the block before it. */
function extendsDeletedBlock(base: string[], deleting: Edit[], adding: Edit[]): boolean {
  const added = new Map(adding.filter(({ start, end }) => start === end).map(({ start, lines }) => [start, lines]));
  return deleting.some(({ start, end, lines }) => {
    if (lines.length > 0) return false;
    const [first] = depthsOf(added.get(end) ?? []);
    return first !== undefined && depthsOf(base.slice(start, end)).some((depth) => depth < first);
  });
}

/** How deeply each line that is not blank is nested: by its indentation, and Markdown's headings above all else. */
function depthsOf(lines: string[]): number[] {
  return lines
    .filter((line) => line.trim() !== "")
    .map((line) => (/^#{1,6} /.test(line) ? line.indexOf(" ") - 7 : line.search(/\S/)));
}

/**
 * diff3 is given passages, not lines. Each is labelled with its position in the base, since repeated items would make
 * diff3 quadratic. Empty passages separate them, or diff3 would treat neighbouring edits as a conflict.
 */
function mergeEdits(base: string[], ours: Edit[], theirs: Edit[]): string[] | undefined {
  const bounds = new Set([0, ...[...ours, ...theirs].flatMap(({ start, end }) => [start, end])]);
  const cuts = [...bounds].sort((a, b) => a - b);
  const passages = new Map<string, string[]>();

  function passage(place: string, lines: string[] = []): string {
    const label = [place, ...lines].join("\n");
    passages.set(label, lines);
    return label;
  }

  function passagesOf(edits: Edit[]): string[] {
    const byStart = new Map(edits.map((edit) => [edit.start, edit]));
    let replacedUntil = 0;
    return cuts.flatMap((cut, index) => {
      if (cut < replacedUntil) return [];
      const edit = byStart.get(cut);
      const inserted = edit?.end === cut ? [passage(`insert ${cut}`, edit.lines)] : [];
      replacedUntil = edit?.end ?? cut;
      const content =
        edit && edit.end > cut
          ? passage(`replace ${cut}-${edit.end}`, edit.lines)
          : passage(`keep ${cut}`, base.slice(cut, cuts[index + 1]));
      return [passage(`before ${cut}`), ...inserted, passage(`after ${cut}`), content];
    });
  }

  const regions = diff3Merge(passagesOf(ours), passagesOf([]), passagesOf(theirs));
  if (regions.some(({ conflict }) => conflict)) return undefined;
  return regions.flatMap(({ ok = [] }) => ok).flatMap((label) => passages.get(label) ?? []);
}
