import { mayWrite } from "../../config/paths.ts";
import { lineEndingOf, oneLine } from "../../config/text/lines.ts";
import { KIB } from "../../contract/limits.ts";
import {
  type AgentHost,
  type FileView,
  isMainAgentRun,
  lastOf,
  localTime,
  memoize,
  outputOf,
  type RunState,
  toChanges,
} from "../../core/index.ts";

const QUOTED_CHARS = 300;
/** Each entry stores the file again as a new version, so a busy day continues in another file. */
const FILE_BYTES = 32 * KIB;

export function shouldJournal(host: Pick<AgentHost, "specIfValid">, { request: { task }, steps }: RunState): boolean {
  const mayRemember = task.kind === "conversation" && isMainAgentRun(task) && task.write_captures !== false;
  return mayRemember && host.specIfValid()?.journal === true && lastOf(steps, "model.started") !== undefined;
}

/** Appends an ended run's entry to the day's journal, once. It costs no model call. */
async function writeJournal(host: AgentHost, runId: string): Promise<void> {
  const { agent, files, runs, settings } = host;
  const { timezone } = await settings.current();
  const run = runs.get(runId);
  if (!run?.record.endedAt) return;
  const { day, time } = localTime(run.record.endedAt, timezone);
  const folder = host.runs.files(run.request);
  const edit = async () => {
    const path = fileFor(folder, day);
    const text = (await folder.readText(path)) ?? "";
    if (!runs.get(runId) || !mayWrite(files.spec, path)) return new Map();
    const gap = text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n";
    return toChanges({ [path]: text + (gap + entryOf(host, run, time)).replaceAll("\n", lineEndingOf(text)) });
  };
  await folder.commit(edit, { author: `agent:${agent}`, message: "Journal", runId, key: `${runId}.journal` });
}

/** Later parts sort after the first, and the prompt shows the last file by path. */
function fileFor({ tree }: FileView, day: string): string {
  const stem = `journal/${day.slice(0, "YYYY-MM".length)}/${day}`;
  for (let part = 1; ; part++) {
    const path = part === 1 ? `${stem}.md` : `${stem}_${String(part).padStart(4, "0")}.md`;
    if ((tree.file(path)?.size ?? 0) < FILE_BYTES) return path;
  }
}

/** Each text is collapsed to one line, so that it cannot forge another entry. */
function entryOf(host: Pick<AgentHost, "runs">, run: RunState, time: string): string {
  const { record, request, steps } = run;
  const source = request.task.kind === "conversation" ? request.task.untrusted : undefined;
  const facts = {
    // The journal is part of the system prompt, where untrusted input would be read as the owner's.
    Asked: source === undefined ? host.runs.userMessages(run)[0] : `(through ${source})`,
    Answered: record.status === "succeeded" ? outputOf(run) : null,
    Error: lastOf(steps, "run.ended")?.error?.code,
  };
  const lines = Object.entries(facts).flatMap(([label, text]) => {
    if (!text) return [];
    return `- ${label}: ${oneLine(text.slice(0, QUOTED_CHARS).toWellFormed())}${text.length > QUOTED_CHARS ? "…" : ""}\n`;
  });
  return `## ${time} ${record.status} (${request.trigger}, ${record.id})\n\n${lines.join("")}`;
}

export const journalOf = memoize((host: AgentHost) => {
  const write = async (runIds: string[]) => {
    for (const id of runIds) await writeJournal(host, id);
  };
  return host.outbox.sender("journal", write, { survivesRestore: true });
});
