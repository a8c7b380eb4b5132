import { basename, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../contract/errors.ts";
import { ApiError } from "../../sdk/client/index.ts";
import { checkAgentName } from "../agent-name.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { note } from "../terminal.ts";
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
import { type Pair, readLocal } from "./survey.ts";
import { WatchBase } from "./watch-base.ts";

/** Polling, unlike file system events, works on every disk and also covers the folders in `extends`. */
const LOOK_EVERY_MS = 400;

/** Rejects a folder that cannot be watched, before the server starts. */
export async function watchable(dir: string): Promise<Omit<Pair, "client">> {
  if (!isFolder(dir)) throw new CommandError(`${dir} is not a folder. Pass agent folders to --watch.`);
  const agent = basename(resolve(dir));
  await checkAgentName(agent, "Rename the folder.");
  return { agent, dir };
}

/** Keeps a folder and its agent in sync until the process exits. An error is reported once, and changes nothing. */
export async function watchFolder({ client, agent, dir }: Pair): Promise<never> {
  const pair = { client, agent, dir, base: new WatchBase() };
  let head: string | undefined;
  let seen: string | undefined;
  let synced: string | undefined;
  let lastProblem = "";

  async function agentsHead(): Promise<string | undefined> {
    const query = { since: head };
    try {
      return (await client.request("GET /v1/agents/{agent}/changes", { params: { agent }, query })).head;
    } catch (error) {
      if (hasCode(error, "not_found", "invalid_request")) return undefined;
      throw error;
    }
  }

  async function look(): Promise<void> {
    const before = seen;
    seen = [...(await readLocal(dir)).files].map(([path, bytes]) => `${path}:${sha256(bytes)}`).join("\n");
    // Editors save in several steps and git changes many files, so wait until the folder stops changing.
    if (seen !== before) return;
    const latest = await agentsHead();
    if (seen === synced && latest === head) return;
    [head, synced] = [latest, seen];

    // Deleting or recreating the agent must not delete the folder's files.
    if (head === undefined) pair.base = new WatchBase();
    else {
      const pulled = await pullFolder({ ...pair, onProgress: progress("Received") });
      if (pulled.changed.length > 0) note([...pullWarnings(dir, pulled), pullSummary(dir, pulled)].join("\n"));
    }
    const pushed = await pushFolder({ ...pair, message: "Saved on disk", onProgress: progress("Sent") });
    if (pushed.changed.length > 0) note([...pushWarnings(dir, pushed), pushSummary(pushed)].join("\n"));
    lastProblem = "";
  }

  for (;;) {
    await look().catch((error: unknown) => {
      // An error in the files lasts until they change. Any other error is retried.
      if (!(error instanceof ApiError) || error.status === 0 || error.status >= 500) synced = undefined;
      const problem = diagnosticLines(dir, diagnosticsOf(error) ?? []).join("\n") || `${dir}: ${messageOf(error)}`;
      if (problem !== lastProblem) note(problem);
      lastProblem = problem;
    });
    await sleep(LOOK_EVERY_MS);
  }
}
