import type { Comparison, Difference } from "../../contract/folders.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { unlessMissing } from "../command-error.ts";
import { withInherited } from "../packages/inherit.ts";
import { type MergedDifference, withMerges } from "./merge-files.ts";
import { type Files, type Folder, isFolder, isIgnored, readFolder, sha256 } from "./read-folder.ts";
import { isZip, readZip } from "./read-zip.ts";
import type { WatchBase } from "./watch-base.ts";

export interface SyncTarget {
  client: Client;
  agent: string;
  /** A folder, or a zip of one. */
  dir: string;
  /** Set only while the folder is watched. */
  base?: WatchBase;
}

/** The result of comparing a folder with its agent. */
export interface FolderComparison {
  files: Files;
  skipped: string[];
  /** Whether `inherited/` comes from the folders in `extends`, instead of from this folder. */
  inherits: boolean;
  /** Undefined if there is no such agent. */
  head: string | undefined;
  differences: MergedDifference[];
  unconfirmed: Comparison["unconfirmed"];
}

export async function readLocal(dir: string, { mayBeEmpty = false } = {}): Promise<Folder & { inherits: boolean }> {
  if (isZip(dir)) return { ...(await readZip(dir)), inherits: false };
  if (mayBeEmpty && !isFolder(dir)) return { files: new Map(), skipped: [], ignored: [], inherits: false };
  const folder = readFolder(dir, { mayBeEmpty });
  return { ...folder, ...(await withInherited(dir, folder.files)) };
}

export async function compareFolder(target: SyncTarget, { mayBeEmpty = false } = {}): Promise<FolderComparison> {
  const { client, agent, dir, base } = target;
  const { files, skipped, inherits } = await readLocal(dir, { mayBeEmpty });
  const body = { files: [...files].map(([path, bytes]) => ({ path, sha256: sha256(bytes) })) };
  const compare = () => client.request("POST /v1/agents/{agent}/compare", { params: { agent }, body });
  const {
    head,
    items = [...files.keys()].sort().map(newFile),
    unconfirmed = [],
  } = (await compare().catch(unlessMissing)) ?? {};

  const isTracked = ({ path }: Difference) =>
    !isIgnored(path) && !skipped.some((link) => `${path}/`.startsWith(`${link}/`));
  const tracked = items.filter(isTracked);
  const differences = await withMerges(target, base?.resolve(tracked, files) ?? tracked, files);
  return { files, skipped, inherits, head, unconfirmed, differences };
}

const newFile = (path: string): Difference => ({
  path,
  changed_in: "folder",
  file: null,
  author: null,
  run_id: null,
  base_version_id: null,
  confirmed: false,
  prunable: false,
});

export function conflictError(paths: string[], remedy: string): ApiError {
  const message = `Changed in the agent, and different in the folder:\n${paths.map((path) => `  ${path}\n`).join("")}${remedy}`;
  return new ApiError({ status: 409, code: "conflict", message, details: paths });
}
