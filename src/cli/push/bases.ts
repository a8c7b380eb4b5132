import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ApiError, type Client } from "../../client/index.ts";
import { messageOf } from "../../contract/errors.ts";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent, writeAtomically } from "../files.ts";
import { note } from "../terminal.ts";
import type { Hashes } from "./compare.ts";

/** In the agent's folder. It is hidden, so it is never sent. */
export const SYNC_DIR = ".holdfast-sync";

/** One for each deployment that the folder meets. */
const MAX_BASES = 5;

/** What a folder and an agent last agreed on. */
export interface Base {
  commit: string;
  files: Hashes;
}

const fileOf = (dir: string, agent: string) => join(dir, SYNC_DIR, `${agent}.json`);

async function readBases(dir: string, agent: string): Promise<Base[]> {
  const text = readTextIfPresent(fileOf(dir, agent));
  if (text === undefined) return [];
  const z = await import("zod");
  const Stored = z.array(z.object({ commit: z.string(), files: z.array(z.tuple([z.string(), z.string()])) }));
  try {
    return Stored.parse(JSON.parse(text)).map(({ commit, files }) => ({ commit, files: new Map(files) }));
  } catch {
    throw new CommandError(`${fileOf(dir, agent)} is damaged. Delete it, and \`holdfast diff\` shows what differs.`);
  }
}

/**
 * The base whose commit the agent knows. An agent of the same name in another deployment, or one that was deleted and
 * made again, knows none of them, so what it lacks is never taken for a deletion.
 */
export async function findBase(client: Client, dir: string, agent: string): Promise<Base | undefined> {
  for (const base of await readBases(dir, agent)) {
    try {
      await client.request("GET /v1/agents/{agent}/changes", { params: { agent }, query: { since: base.commit } });
      return base;
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "invalid_request")) throw error;
    }
  }
  return undefined;
}

export async function saveBase(dir: string, agent: string, base: Base, replaces: Base | undefined): Promise<void> {
  const others = (await readBases(dir, agent)).filter(({ commit }) => commit !== replaces?.commit);
  const stored = [base, ...others].slice(0, MAX_BASES).map(({ commit, files }) => ({ commit, files: [...files] }));
  try {
    writeAtomically(fileOf(dir, agent), JSON.stringify(stored));
    writeFileSync(join(dir, SYNC_DIR, ".gitignore"), "*\n");
  } catch (error) {
    // The commit has been made, and a folder that is read-only is no reason to report failure.
    note(`warning: ${dir} cannot record its base (${messageOf(error)}), so its next push is like a first one.`);
  }
}
