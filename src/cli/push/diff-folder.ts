import { isUtf8 } from "node:buffer";
import pMap from "p-map";
import { MIB } from "../../contract/limits.ts";
import type { Difference } from "./compare.ts";
import { DOWNLOADS_AT_ONCE, download } from "./pull-folder.ts";
import { type Pair, survey } from "./survey.ts";

const MAX_TEXT_BYTES = MIB;
const MAX_DIFF_MS = 2000;

export interface FileDiff {
  path: string;
  changed_in: Difference["side"];
  status: "added" | "deleted" | "modified";
  /** Unified. Null for a file that is not text or is too large, and where none was asked for. */
  patch: string | null;
}

/** Each patch reads the way that the change would travel; where both sides have changed, from the agent's to the folder's. */
export async function diffFolder(
  pair: Pair,
  { under, patches }: { under: string[]; patches: boolean },
): Promise<{ agent: string; head: string | null; items: FileDiff[] }> {
  const found = await survey(pair, { mayBeEmpty: true });
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const prefixes = under.map((path) => `${path.replaceAll("\\", "/").replace(/^\.\/|\/$/g, "")}/`);
  const isAsked = ({ path }: Difference) =>
    under.length === 0 || prefixes.some((prefix) => `${path}/`.startsWith(prefix));

  async function patchOf({ path, side }: Difference): Promise<string | null> {
    const here = found.files.get(path) ?? null;
    if (Math.max(here?.length ?? 0, found.stored.get(path)?.size ?? 0) > MAX_TEXT_BYTES) return null;
    const there = await download(pair, found, path);
    if ([here, there].some((bytes) => bytes && (!isUtf8(bytes) || bytes.includes(0)))) return null;
    const named = (name: string, bytes: Buffer | null) => ({
      name: bytes ? `${name}/${path}` : "/dev/null",
      text: bytes?.toString() ?? "",
    });
    const [folder, agent] = [named("folder", here), named("agent", there)];
    const [from, to] = side === "agent" ? [folder, agent] : [agent, folder];
    const options = { timeout: MAX_DIFF_MS, context: 3, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(from.name, to.name, from.text, to.text, undefined, undefined, options) ?? null;
  }

  async function describe(difference: Difference): Promise<FileDiff> {
    const { path, side, inFolder, inAgent } = difference;
    const status = inFolder && inAgent ? "modified" : (side === "agent" ? inAgent : inFolder) ? "added" : "deleted";
    return { path, changed_in: side, status, patch: patches ? await patchOf(difference) : null };
  }

  const items = await pMap(found.differences.filter(isAsked), describe, { concurrency: DOWNLOADS_AT_ONCE });
  return { agent: pair.agent, head: found.head ?? null, items };
}
