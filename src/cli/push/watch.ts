import { basename, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../contract/errors.ts";
import { ApiError } from "../../sdk/client/index.ts";
import { checkAgentName } from "../agent-name.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { printErr } from "../terminal.ts";
import { readLocal, type SyncTarget } from "./compare-folder.ts";
import { pullFolder } from "./pull-folder.ts";
import { pushFolder } from "./push-folder.ts";
import { isFolder, sha256 } from "./read-folder.ts";
import {
  diagnosticLines,
  diagnosticsOf,
  progress,
  pullSummary,
  pullWarnings,
  pushSummary,
  pushWarnings,
} from "./report.ts";
import { WatchBase } from "./watch-base.ts";

/** Polling, unlike file system events, works on every disk and also covers the folders in `extends`. */
const POLL_INTERVAL_MS = 400;

/** Rejects a folder that cannot be watched, before the server starts. */
export async function resolveWatchTarget(dir: string): Promise<Omit<SyncTarget, "client">> {
  if (!isFolder(dir)) throw new CommandError(`${dir} is not a folder. Pass agent folders to --watch.`);
  const agent = basename(resolve(dir));
  await checkAgentName(agent, "Rename the folder.");
  return { agent, dir };
}

/** Keeps a folder and its agent in sync until the process exits. An error is reported once, and changes nothing. */
export async function watchFolder({ client, agent, dir }: SyncTarget): Promise<never> {
  const target = { client, agent, dir, base: new WatchBase() };
  let head: string | undefined;
  let seen: string | undefined;
  let synced: string | undefined;
  let lastProblem = "";

  async function fetchHead(): Promise<string | undefined> {
    const query = { since: head };
    try {
      return (await client.request("GET /v1/agents/{agent}/changes", { params: { agent }, query })).head;
    } catch (error) {
      if (hasCode(error, "not_found", "invalid_request")) return undefined;
      throw error;
    }
  }

  async function poll(): Promise<void> {
    const before = seen;
    seen = [...(await readLocal(dir)).files].map(([path, bytes]) => `${path}:${sha256(bytes)}`).join("\n");
    // Editors save in several steps and git changes many files, so wait until the folder stops changing.
    if (seen !== before) return;
    const latest = await fetchHead();
    if (seen === synced && latest === head) return;
    [head, synced] = [latest, seen];

    // Deleting or recreating the agent must not delete the folder's files.
    if (head === undefined) target.base = new WatchBase();
    else {
      const pulled = await pullFolder({ ...target, onProgress: progress("Received") });
      if (pulled.changed.length > 0) printErr([...pullWarnings(dir, pulled), pullSummary(dir, pulled)].join("\n"));
    }
    const pushed = await pushFolder({ ...target, message: "Saved on disk", onProgress: progress("Sent") });
    if (pushed.changed.length > 0) printErr([...pushWarnings(dir, pushed), pushSummary(pushed)].join("\n"));
    lastProblem = "";
  }

  for (;;) {
    await poll().catch((error: unknown) => {
      // An error in the files lasts until they change. Any other error is retried.
      if (!(error instanceof ApiError) || error.status === 0 || error.status >= 500) synced = undefined;
      const problem = diagnosticLines(dir, diagnosticsOf(error) ?? []).join("\n") || `${dir}: ${messageOf(error)}`;
      if (problem !== lastProblem) printErr(problem);
      lastProblem = problem;
    });
    await sleep(POLL_INTERVAL_MS);
  }
}
