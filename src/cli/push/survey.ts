import { ApiError, type Client } from "../../client/index.ts";
import type { Change } from "../../contract/folders.ts";
import { isPrivate } from "../../spec/paths.ts";
import { unlessMissing } from "../command-error.ts";
import { withInherited } from "../packages/inherit.ts";
import { type Base, findBase, saveBase } from "./bases.ts";
import { advance, compare, type Difference, firstBase, type Hashes, type Sides } from "./compare.ts";
import { type Files, type Folder, isFolder, isIgnored, readFolder, sha256 } from "./read-folder.ts";
import { isZip, readZip } from "./read-zip.ts";

export interface Pair {
  client: Client;
  agent: string;
  /** A folder, or a zip of one. */
  dir: string;
}

/** A folder and its agent, side by side. */
export interface Survey {
  files: Files;
  skipped: string[];
  /** Whether `inherited/` is filled from the folders that `extends` names, and not from this one. */
  inherits: boolean;
  /** Undefined if there is no such agent. */
  head: string | undefined;
  stored: Map<string, Change>;
  base: Base | undefined;
  sides: Sides;
  differences: Difference[];
}

/** Whether a run, a mail or a proposal wrote the file last, and not a person. */
export const isAgentsWork = (file: Change | undefined): boolean =>
  file !== undefined && (file.run_id !== null || file.author.startsWith("email:"));

export async function readLocal(dir: string, { mayBeEmpty = false } = {}): Promise<Folder & { inherits: boolean }> {
  if (isZip(dir)) return { ...(await readZip(dir)), inherits: false };
  if (mayBeEmpty && !isFolder(dir)) return { files: new Map(), skipped: [], ignored: [], inherits: false };
  const folder = readFolder(dir, { mayBeEmpty });
  return { ...folder, ...(await withInherited(dir, folder.files)) };
}

export async function survey({ client, agent, dir }: Pair, { mayBeEmpty = false } = {}): Promise<Survey> {
  const { files, skipped, inherits } = await readLocal(dir, { mayBeEmpty });
  const list = await client.request("GET /v1/agents/{agent}/changes", { params: { agent } }).catch(unlessMissing);
  const base = list && isFolder(dir) ? await findBase(client, dir, agent) : undefined;

  const isRead = (path: string) => !isIgnored(path) && !skipped.some((link) => `${path}/`.startsWith(`${link}/`));
  // Deleting a session must erase what it said, so that is never brought to a disk where it would outlive it.
  const isShared = (path: string) => !isPrivate(path) || files.has(path);
  const stored = new Map(
    list?.items.filter(({ path }) => isRead(path) && isShared(path)).map((file) => [file.path, file]),
  );
  const here = new Map([...files].map(([path, bytes]) => [path, sha256(bytes)]));
  const there = new Map([...stored].map(([path, file]) => [path, file.sha256 ?? ""]));
  const sides = { base: base?.files ?? firstBase(here, there), folder: here, agent: there };
  return { files, skipped, inherits, head: list?.head, stored, base, sides, differences: compare(sides) };
}

/** Records the new base, once these paths have been made the same on both sides. */
export async function settle(
  { agent, dir }: Pair,
  { sides, base }: Survey,
  { commit, paths, from }: { commit: string; paths: string[]; from: "folder" | "agent" },
): Promise<void> {
  const to = from === "folder" ? "agent" : "folder";
  const files = advance({ ...sides, [to]: copied(paths, sides[from], sides[to]) });
  if (isFolder(dir)) await saveBase(dir, agent, { commit, files }, base);
}

function copied(paths: string[], from: Hashes, onto: Hashes): Hashes {
  const result = new Map(onto);
  for (const path of paths) {
    const hash = from.get(path);
    if (hash === undefined) result.delete(path);
    else result.set(path, hash);
  }
  return result;
}

export function conflictError(paths: string[], remedy: string): ApiError {
  const message = `Changed both in the folder and in the agent:\n${paths.map((path) => `  ${path}\n`).join("")}${remedy}`;
  return new ApiError({ status: 409, code: "conflict", message, details: paths });
}
