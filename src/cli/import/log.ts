import { join } from "node:path";
import * as z from "zod";
import { normalizeText } from "../../config/text/lines.ts";
import { ImportedRun } from "../../contract/folders.ts";
import { FinalStatus } from "../../contract/runs.ts";
import { plural } from "../format.ts";
import { type Files, sha256 } from "../push/read-folder.ts";
import type { SkippedPath } from "./discover.ts";

const TEXT_CHARS = 500;

/** Log lines for events within a run. They get a ledger row only if they have their own cost. */
const EVENT =
  /^(tool_call(_deferred)?|judgment|cost_warning|capture_write_error|outcome_iteration|\w+_batch_(reservation|release))$/;

const STATUSES = new Map<string, FinalStatus>([
  ["ok", "succeeded"],
  ["error", "failed"],
  ["skipped", "skipped"],
  ["lock_busy", "skipped"],
  ["deduped", "skipped"],
  ["in_flight", "skipped"],
]);

/** Python's `str` puts a space before the time, and its `%z` no colon in the offset. */
const Timestamp = z
  .string()
  .transform((text) =>
    text
      .trim()
      .replace(" ", "T")
      .replace(/([+-]\d\d)(\d\d)$/, "$1:$2"),
  )
  .pipe(z.iso.datetime({ offset: true, local: true }));

const Text = z.string().nullish();
const Amount = z.number().min(0).nullish();

const LogLine = z.object({
  ts: Timestamp,
  run_id: Text,
  parent_run_id: Text,
  delegated_agent: Text,
  trigger: Text,
  model: Text,
  status: Text,
  holdfast_status: FinalStatus.optional(),
  summary: Text,
  output: Text,
  input_tokens: Amount,
  output_tokens: Amount,
  cache_hit_tokens: Amount,
  cache_write_tokens: Amount,
  cost_usd: Amount,
  cost_estimated_via_fallback: z.boolean().nullish(),
  latency_ms: Amount,
});
type LogLine = z.infer<typeof LogLine>;

/** Reads the runs in an agent's `log/`. The files are imported too, so data that the ledger cannot hold is kept. */
export function readLog(dir: string, files: Files): { runs: ImportedRun[]; leftOut: SkippedPath[] } {
  const runs = new Map<string, ImportedRun>();
  const leftOut: SkippedPath[] = [];
  const unknownStatuses = new Set<string>();
  let events = 0;

  for (const path of [...files.keys()].filter((path) => /^log\/.*\.jsonl$/i.test(path)).sort()) {
    const problems: string[] = [];
    for (const [index, text] of normalizeText(new TextDecoder().decode(files.get(path)))
      .split("\n")
      .entries()) {
      if (text.trim() === "") continue;
      try {
        const line = LogLine.parse(JSON.parse(text));
        // The delegate's own log has the cost of a delegation too.
        if (line.delegated_agent || (EVENT.test(line.trigger ?? "") && !line.cost_usd)) events += 1;
        else {
          const isOwnId = line.run_id && line.run_id !== line.parent_run_id && !runs.has(line.run_id);
          const key = isOwnId ? line.run_id : `${sha256(Buffer.from(path))}:${index}`;
          const run = ImportedRun.parse({ ...toRun(line), key });
          runs.set(run.key, run);
          if (!statusOf(line)) unknownStatuses.add(JSON.stringify(line.status));
        }
      } catch (error) {
        const [issue] = error instanceof z.ZodError ? error.issues : [];
        problems.push(`line ${index + 1} (${issue ? [...issue.path, issue.message].join(": ") : "not JSON"})`);
      }
    }
    const more = problems.length > 3 ? ` and ${problems.length - 3} more` : "";
    if (problems.length > 0)
      leftOut.push({ path: join(dir, path), reason: `Not in the ledger: ${problems.slice(0, 3).join(", ")}${more}.` });
  }
  if (unknownStatuses.size > 0) {
    const reason = `Runs with an unknown status are recorded as failed: ${[...unknownStatuses].slice(0, 5).join(", ")}.`;
    leftOut.push({ path: join(dir, "log"), reason });
  }
  if (events > 0) {
    const reason = `Kept in the files, but not in the ledger: ${plural(events, "line")} of tool calls, warnings, reservations and delegations.`;
    leftOut.push({ path: join(dir, "log"), reason });
  }
  const linked = (run: ImportedRun) => (runs.has(run.parent_key ?? "") ? run : { ...run, parent_key: undefined });
  return { runs: [...runs.values()].map(linked), leftOut };
}

function statusOf({ holdfast_status, status }: LogLine): FinalStatus | undefined {
  return holdfast_status ?? STATUSES.get(status?.normalize("NFKC").trim().toLowerCase() || "ok");
}

function toRun(line: LogLine) {
  return {
    parent_key: line.parent_run_id || undefined,
    trigger: line.trigger || "unknown",
    status: statusOf(line) ?? "failed",
    model: line.model || "unknown",
    input: line.summary?.slice(0, TEXT_CHARS).toWellFormed(),
    output: line.output?.slice(0, TEXT_CHARS).toWellFormed(),
    input_tokens: line.input_tokens ?? 0,
    output_tokens: line.output_tokens ?? 0,
    cache_read_tokens: line.cache_hit_tokens ?? 0,
    cache_write_tokens: line.cache_write_tokens ?? 0,
    cost_usd: line.cost_usd ?? 0,
    cost_estimated: line.cost_estimated_via_fallback ?? false,
    // A time without an offset is local to the machine that wrote it. This machine's zone is the best guess.
    created_at: new Date(line.ts).toISOString(),
    duration_ms: line.latency_ms ?? 0,
  };
}
