import pMap from "p-map";
import type { Difference } from "../../contract/folders.ts";
import { compareFolder, type SyncTarget } from "./compare-folder.ts";
import { DOWNLOAD_CONCURRENCY, download, isText, MAX_TEXT_BYTES } from "./download.ts";

const MAX_DIFF_MS = 2000;

export interface FileDiff {
  path: string;
  changed_in: Difference["changed_in"];
  status: "added" | "deleted" | "modified";
  /** A unified diff. Null if the file is binary or too large, or if patches were not requested. */
  patch: string | null;
}

/** Each patch goes in the direction that the change would sync. If either is possible, from agent to folder. */
export async function diffFolder(
  target: SyncTarget,
  { under, patches }: { under: string[]; patches: boolean },
): Promise<{ agent: string; head: string | null; items: FileDiff[] }> {
  const comparison = await compareFolder(target, { mayBeEmpty: true });
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const prefixes = under.map((path) => `${path.replaceAll("\\", "/").replace(/^\.\/|\/$/g, "")}/`);
  const isSelected = ({ path }: Difference) =>
    under.length === 0 || prefixes.some((prefix) => `${path}/`.startsWith(prefix));

  async function createPatch({ path, changed_in, file }: Difference): Promise<string | null> {
    const local = comparison.files.get(path) ?? null;
    if (Math.max(local?.length ?? 0, file?.size ?? 0) > MAX_TEXT_BYTES) return null;
    const remote = file && (await download(target, path, file.version_id));
    if ([local, remote].some((bytes) => bytes && !isText(bytes))) return null;
    const named = (name: string, bytes: Buffer | null) => ({
      name: bytes ? `${name}/${path}` : "/dev/null",
      text: bytes?.toString() ?? "",
    });
    const [folder, agent] = [named("folder", local), named("agent", remote)];
    const [from, to] = changed_in === "agent" ? [folder, agent] : [agent, folder];
    const options = { timeout: MAX_DIFF_MS, context: 3, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(from.name, to.name, from.text, to.text, undefined, undefined, options) ?? null;
  }

  async function describe(difference: Difference): Promise<FileDiff> {
    const { path, changed_in, file } = difference;
    const [inFolder, inAgent] = [comparison.files.has(path), file !== null];
    const status =
      inFolder && inAgent ? "modified" : (changed_in === "agent" ? inAgent : inFolder) ? "added" : "deleted";
    return { path, changed_in, status, patch: patches ? await createPatch(difference) : null };
  }

  const items = await pMap(comparison.differences.filter(isSelected), describe, { concurrency: DOWNLOAD_CONCURRENCY });
  return { agent: target.agent, head: comparison.head ?? null, items };
}
