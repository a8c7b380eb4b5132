import { createHash } from "node:crypto";
import { ApiError, type Client } from "../../client/index.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { LIMITS } from "../../contract/limits.ts";
import { isIgnored, readFolder } from "./read-folder.ts";

interface Target {
  client: Client;
  agent: string;
}

export interface PushOptions extends Target {
  dir: string;
  message?: string;
  dryRun?: boolean;
  /** Delete the files that the folder lacks, except those that the agent wrote. */
  prune?: boolean;
  /** Send the folder's copy even of a file that the agent has changed. */
  overwrite?: boolean;
}

export interface Pushed extends CommitReply {
  agent: string;
  /** The part of `changed` that was pruned. */
  deleted: string[];
  /** In the folder, but not sent, because the agent has changed them. */
  kept: string[];
  /** Not in the folder and not the agent's work, but still there. */
  stale: string[];
  skipped: string[];
}

/** Commits what differs between a folder and its agent, and leaves alone what the agent itself has written. */
export async function pushFolder(options: PushOptions): Promise<Pushed> {
  const { client, agent, dir, message, dryRun, prune, overwrite } = options;
  const { files, skipped } = readFolder(dir);
  const hashes = await storedHashes(options);

  const differing = [...files].filter(([path, bytes]) => hashes.get(path) !== sha256(bytes));
  const unread = (path: string) => isIgnored(path) || skipped.some((link) => `${path}/`.startsWith(`${link}/`));
  const absent = [...hashes.keys()].filter((path) => !files.has(path) && !unread(path));
  const atStake = [...differing.map(([path]) => path).filter((path) => hashes.has(path)), ...absent];
  const { head, byAgent } = await authorship(options, atStake);

  const kept = overwrite ? [] : differing.map(([path]) => path).filter((path) => byAgent.has(path));
  const unwanted = absent.filter((path) => !byAgent.has(path));
  const deleted = prune ? unwanted : [];
  const entries = [
    ...differing
      .filter(([path]) => !kept.includes(path))
      .map(([path, bytes]) => [path, { base64: bytes.toString("base64") }]),
    ...deleted.map((path) => [path, null]),
  ];

  const outcome = { agent, deleted, kept, stale: prune ? [] : unwanted, skipped };
  if (entries.length === 0) return { ...outcome, id: null, changed: [], diagnostics: [] };

  const body = { files: Object.fromEntries(entries), base_commit: head, message, dry_run: dryRun };
  return { ...outcome, ...(await client.request("POST /v1/agents/{agent}/commits", { params: { agent }, body })) };
}

function sha256(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

async function storedHashes({ client, agent }: Target): Promise<Map<string, string>> {
  const files = client.items("GET /v1/agents/{agent}/files", { params: { agent }, query: { limit: LIMITS.pageSize } });
  const hashes = new Map<string, string>();
  try {
    for await (const file of files) hashes.set(file.path, file.sha256);
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "not_found")) throw error;
  }
  return hashes;
}

/** Which files were last written by a run or a mail, and the commit at which that was so. Reads back to `paths`. */
async function authorship(
  { client, agent }: Target,
  paths: string[],
): Promise<{ head?: string; byAgent: Set<string> }> {
  const byAgent = new Set<string>();
  if (paths.length === 0) return { byAgent };

  const query = { limit: LIMITS.pageSize };
  const unseen = new Set(paths);
  const seen = new Set<string>();
  let head: string | undefined;
  for await (const version of client.items("GET /v1/agents/{agent}/versions", { params: { agent }, query })) {
    head ??= version.commit_id;
    const isAgents = version.run_id !== null || version.author.startsWith("email:");
    if (!seen.has(version.path) && isAgents) byAgent.add(version.path);
    seen.add(version.path);
    if (unseen.delete(version.path) && unseen.size === 0) break;
  }
  return { head, byAgent };
}
