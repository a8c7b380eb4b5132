import { setInFrontMatter } from "../../config/text/front-matter.ts";

const HISTORY = "## History (auto-appended)";
const SLUG_CHARS = 50;

interface Change {
  index: number;
  fields: Record<string, string>;
  today: string;
  /** goal.md is part of the prompt, so this never holds a model's words. */
  history?: string;
}

export function changeSubGoal(text: string, { index, fields, today, history }: Change): string {
  const values = Object.entries(fields).map(([key, value]) => ({ path: ["sub_goals", index, key], value }));
  return setInFrontMatter(text, [...values, { path: ["last_progress_check"], value: today }], (body) =>
    history === undefined ? body : withHistory(body, `- ${today}: ${history}`),
  );
}

export const closeGoal = (text: string, today: string): string =>
  setInFrontMatter(text, [{ path: ["active"], value: false }], (body) =>
    withHistory(body, `- ${today}: no sub-goal is left, so the goal is archived`),
  );

/** The first path for the archived goal that does not exist yet. */
export function archivePath(intent: string, today: string, exists: (path: string) => boolean): string {
  const words = intent
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{N}\p{M}]+/gu) ?? ["goal"];
  const stem = `goal_archive/${today}_${[...words.join("_")].slice(0, SLUG_CHARS).join("")}`;
  let path = `${stem}.md`;
  for (let count = 2; exists(path); count++) path = `${stem}_${count}.md`;
  return path;
}

function withHistory(body: string, entry: string): string {
  const lines = body.trimEnd().split("\n");
  const heading = lines.findIndex((line) => line.trim().toLowerCase() === HISTORY.toLowerCase());
  if (heading === -1) return [...lines, "", HISTORY, "", entry, ""].join("\n");
  const next = lines.findIndex((line, at) => at > heading && /^##? /.test(line));
  const last = lines.findLastIndex((line, at) => (next === -1 || at < next) && line.trim() !== "");
  return [...lines.toSpliced(last + 1, 0, entry), ""].join("\n");
}
