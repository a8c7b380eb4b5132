import pMap from "p-map";
import type { Difference } from "../../contract/folders.ts";
import { DOWNLOADS_AT_ONCE, download, isText, MAX_TEXT_BYTES } from "./download.ts";
import { type Pair, survey } from "./survey.ts";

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
  pair: Pair,
  { under, patches }: { under: string[]; patches: boolean },
): Promise<{ agent: string; head: string | null; items: FileDiff[] }> {
  const found = await survey(pair, { mayBeEmpty: true });
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const prefixes = under.map((path) => `${path.replaceAll("\\", "/").replace(/^\.\/|\/$/g, "")}/`);
  const isAsked = ({ path }: Difference) =>
    under.length === 0 || prefixes.some((prefix) => `${path}/`.startsWith(prefix));

  async function patchOf({ path, changed_in, file }: Difference): Promise<string | null> {
    const here = found.files.get(path) ?? null;
    if (Math.max(here?.length ?? 0, file?.size ?? 0) > MAX_TEXT_BYTES) return null;
    const there = file && (await download(pair, path, file.version_id));
    if ([here, there].some((bytes) => bytes && !isText(bytes))) return null;
    const named = (name: string, bytes: Buffer | null) => ({
      name: bytes ? `${name}/${path}` : "/dev/null",
      text: bytes?.toString() ?? "",
    });
    const [folder, agent] = [named("folder", here), named("agent", there)];
    const [from, to] = changed_in === "agent" ? [folder, agent] : [agent, folder];
    const options = { timeout: MAX_DIFF_MS, context: 3, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(from.name, to.name, from.text, to.text, undefined, undefined, options) ?? null;
  }

  async function describe(difference: Difference): Promise<FileDiff> {
    const { path, changed_in, file } = difference;
    const [inFolder, inAgent] = [found.files.has(path), file !== null];
    const status =
      inFolder && inAgent ? "modified" : (changed_in === "agent" ? inAgent : inFolder) ? "added" : "deleted";
    return { path, changed_in, status, patch: patches ? await patchOf(difference) : null };
  }

  const items = await pMap(found.differences.filter(isAsked), describe, { concurrency: DOWNLOADS_AT_ONCE });
  return { agent: pair.agent, head: found.head ?? null, items };
}
