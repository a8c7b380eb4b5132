import type { Run, RunStatus } from "../contract/runs.ts";
import type { Client, OnApproval, RunEvent } from "../sdk/client/index.ts";
import { count, excerpt, formatCost, tokens } from "./format.ts";
import { printErr } from "./terminal.ts";

const EXIT_CODES: Partial<Record<RunStatus, number>> = {
  succeeded: 0,
  failed: 1,
  skipped: 3,
  timed_out: 4,
  escalated: 5,
  cancelled: 130,
};

export const EXIT_CODES_HELP = `\nExit codes:\n  ${Object.entries(EXIT_CODES)
  .map(([status, code]) => `${code} ${status}`)
  .join(", ")}`;

export interface FollowOptions {
  client: Client;
  start(signal: AbortSignal): Promise<Run>;
  onEvent(event: RunEvent): void;
  onApproval?: OnApproval;
}

/** Starts a run and follows it to its end, which sets the exit code. Ctrl-C cancels the run. */
export async function followRun({ client, start, ...handlers }: FollowOptions): Promise<Run> {
  const interrupted = new AbortController();
  // A second Ctrl-C cannot force an exit, since npm forwards each one twice.
  const cancel = () => interrupted.abort();
  process.on("SIGINT", cancel);
  try {
    const run = await client.follow(start, { signal: interrupted.signal, ...handlers });
    process.exitCode = EXIT_CODES[run.status] ?? 1;
    return run;
  } finally {
    process.off("SIGINT", cancel);
  }
}

/** Returns a progress line for an event, or undefined if the event is not worth showing. */
export function progressLine({ event, data }: RunEvent): string | undefined {
  switch (event) {
    case "tool.started":
      return `→ ${data.name} ${excerpt(JSON.stringify(data.input) ?? "", 100)}`;
    case "tool.ended":
      return `← ${data.name} ${data.status}: ${excerpt(data.output, 100)}`;
    case "run.waiting":
      return data.reason === "approval" ? undefined : `waiting: ${data.message}`;
    case "approval.decided":
      return `${data.tool} ${data.status}${data.decided_by ? ` by ${data.decided_by}` : ""}`;
    case "review.ended":
      return data.approved ? undefined : `review: ${data.gaps.join(" ")}`;
    case "run.interrupted":
      return `interrupted, resuming: ${data.reason}`;
    case "child.started":
      return `started ${data.agent} (${data.id})`;
    case "compacted":
      return `history ${data.method}: from about ${count(data.tokens_before)} tokens to ${count(data.tokens_after)}`;
    case "run.warning":
      return `warning: ${data.message}`;
    default:
      return undefined;
  }
}

export function printProgress(event: RunEvent): void {
  const line = progressLine(event);
  if (line !== undefined) printErr(line);
}

/** Prints the run's error, if any, and then a summary line. */
export function printOutcome(run: Run): void {
  if (run.error) printErr(`${run.error.code}: ${run.error.message}`);
  printErr([run.status, tokens(run.usage), formatCost(run), run.id].join(" · "));
}
