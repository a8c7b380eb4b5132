import { basename, join, resolve } from "node:path";
import type { Diagnostic } from "../../contract/agents.ts";
import { MIB } from "../../contract/limits.ts";
import { ApiError } from "../../sdk/client/index.ts";
import { checkAgentName } from "../agent-name.ts";
import { count, plural } from "../format.ts";
import { printErr } from "../terminal.ts";
import type { PullResult } from "./pull-folder.ts";
import type { PushResult } from "./push-folder.ts";
import type { OnProgress } from "./send.ts";

const PATHS_LISTED = 50;
const PROGRESS_EVERY_MS = 1000;

/** Returns the name of the agent that a folder or zip belongs to. */
export async function agentNameOf(dir: string, as?: string): Promise<string> {
  const agent = as ?? basename(resolve(dir)).replace(/\.zip$/i, "");
  await checkAgentName(agent, "Choose another with --as.");
  return agent;
}

/** Prints a line per second to stderr. A faster transfer prints nothing, unless it reported its start. */
export function progress(verb: string): OnProgress {
  const mib = (bytes: number) => (bytes / MIB).toFixed(1);
  let last = Date.now();
  let shown = false;
  return (done, total) => {
    const isDue = done.files === 0 || Date.now() - last >= PROGRESS_EVERY_MS || (shown && done.files === total.files);
    if (!isDue) return;
    [last, shown] = [Date.now(), true];
    printErr(
      `${verb} ${count(done.files)} of ${plural(total.files, "file")} (${mib(done.bytes)} of ${mib(total.bytes)} MiB)`,
    );
  };
}

export function diagnosticsOf(error: unknown): Diagnostic[] | undefined {
  const isDiagnosed = error instanceof ApiError && error.code === "invalid_agent";
  return isDiagnosed && Array.isArray(error.details) ? error.details : undefined;
}

/** Paths are relative to the working directory, so that editors and terminals can open them. */
export function diagnosticLines(dir: string, diagnostics: Diagnostic[]): string[] {
  return diagnostics.map(
    ({ path, line, severity, message }) =>
      `${join(dir, path)}${line === undefined ? "" : `:${line}`}: ${severity}: ${message}`,
  );
}

const warnings = (dir: string, paths: string[], message: string) =>
  paths.map((path) => `${join(dir, path)}: warning: ${message}`);

export function pushWarnings(dir: string, { diagnostics, kept, prunable, skipped }: PushResult): string[] {
  return [
    ...diagnosticLines(dir, diagnostics),
    ...warnings(dir, skipped, "Not sent, because it is a link or a special file. Replace it with a copy."),
    ...warnings(dir, kept, "Not sent, because it was changed in the agent. Pull it, or send it with --overwrite."),
    ...warnings(dir, prunable, "Not in the folder, but still active in the agent. Pull it, or delete it with --prune."),
  ];
}

export function pullWarnings(dir: string, { blocked, saved_in }: PullResult): string[] {
  return [
    ...warnings(dir, blocked, "Not written, because its name is invalid on this disk or is already in use."),
    ...(saved_in === null ? [] : [`Your copies of the overwritten files are in ${saved_in}.`]),
  ];
}

/** Every deletion is listed, however many there are. */
function pathLines({ changed, deleted, merged = [] }: { changed: string[]; deleted: string[]; merged?: string[] }) {
  const deletedPaths = new Set(deleted);
  const written = changed.filter((path) => !deletedPaths.has(path));
  return [
    ...written.slice(0, PATHS_LISTED).map((path) => `  + ${path}${merged.includes(path) ? " (merged)" : ""}`),
    ...(written.length > PATHS_LISTED ? [`  and ${count(written.length - PATHS_LISTED)} more`] : []),
    ...deleted.map((path) => `  - ${path} (deleted)`),
  ];
}

export function pushSummary(pushed: PushResult): string {
  const { agent, id, changed, kept } = pushed;
  if (changed.length === 0) return kept.length > 0 ? `Nothing was pushed to ${agent}.` : `${agent} is up to date.`;
  const files = plural(changed.length, "file");
  const outcome =
    id === null ? `A push would change ${files} of ${agent}.` : `Pushed ${files} to ${agent} (commit ${id}).`;
  return [...pathLines(pushed), outcome].join("\n");
}

export function pullSummary(dir: string, pulled: PullResult, dryRun = false): string {
  const { agent, head, changed } = pulled;
  if (changed.length === 0) return `${dir} is up to date.`;
  const files = plural(changed.length, "file");
  const outcome = dryRun
    ? `A pull would change ${files} of ${dir}.`
    : `Pulled ${files} from ${agent} (commit ${head}).`;
  return [...pathLines(pulled), outcome].join("\n");
}
