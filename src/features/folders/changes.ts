import { eq, gt, inArray, max, sql } from "drizzle-orm";
import pMap from "p-map";
import { HoldfastError } from "../../contract/errors.ts";
import type { ChangeList } from "../../contract/folders.ts";
import { CONNECTION_LIMIT, LIMITS, MIB } from "../../contract/limits.ts";
import { type AgentHost, agentMethods, commits, files, versions } from "../../core/index.ts";

/** A reply of `readRunTexts` ends once it has this many characters. */
const REPLY_CHARS = 2 * MIB;

/** Not paginated, so that the list is exactly the folder at `head`. */
export function listChanges(host: Pick<AgentHost, "db" | "files">, since: string | undefined): ChangeList {
  const { db } = host;
  const { tree } = host.files;
  const head = tree.head()?.id ?? "";
  if (since === head) return { head, items: [] };
  const base = since === undefined ? undefined : tree.commit(since);
  if (since !== undefined && !base) {
    const message = "`since` is not a commit of this agent. Use the `head` of an earlier reply, or leave it out.";
    throw new HoldfastError("invalid_request", message);
  }

  const latestAfter = (seq: number) =>
    db
      .select({ seq: max(versions.seq) })
      .from(versions)
      .where(gt(versions.commitSeq, seq))
      .groupBy(versions.path);
  const items = db
    .select({
      path: versions.path,
      version_id: versions.id,
      deleted: versions.deleted,
      size: versions.size,
      sha256: files.sha256,
      author: commits.author,
      run_id: commits.runId,
    })
    .from(versions)
    .innerJoin(commits, eq(commits.seq, versions.commitSeq))
    .leftJoin(files, eq(files.path, versions.path))
    .where(
      base
        ? inArray(versions.seq, latestAfter(base.seq))
        : inArray(versions.id, sql`(select version_id from ${files})`),
    )
    .orderBy(versions.path)
    .limit(LIMITS.folderFiles + 1)
    .all();
  if (items.length > LIMITS.folderFiles) throw tooManyFiles();
  return { head, items };
}

export function tooManyFiles(): HoldfastError {
  const message = `More than ${LIMITS.folderFiles} files would be listed. Read them in pages, from the \`files\` route.`;
  return new HoldfastError("too_large", message);
}

/** The bytes of each version that `listChanges` returned, whatever has been committed since. */
function readVersions({ files }: Pick<AgentHost, "files">, ids: string[]): Promise<Uint8Array[]> {
  async function read(id: string): Promise<Uint8Array> {
    const file = files.tree.file(files.findVersion(id).path);
    // A copy, since RPC would send all of the memory that a small Buffer shares with others.
    if (file?.versionId === id && file.excerpt?.length === file.size) return new Uint8Array(file.excerpt);
    return (await files.readVersion(id)).bytes ?? new Uint8Array();
  }
  return pMap(ids, read, CONNECTION_LIMIT);
}

/** Null for a run that has been erased. */
export type RunTexts = { input: string; output: string | null } | null;

/** The full input and answer of as many of these runs as fit in one reply, in order, and at least one. */
function readRunTexts({ runs }: Pick<AgentHost, "runs">, ids: string[]): RunTexts[] {
  const texts: RunTexts[] = [];
  let chars = 0;
  for (const id of ids) {
    const run = runs.get(id);
    const view = run && runs.view(run);
    texts.push(view ? { input: view.input, output: view.output } : null);
    chars += (view?.input.length ?? 0) + (view?.output?.length ?? 0);
    if (chars >= REPLY_CHARS) break;
  }
  return texts;
}

export const folderMethods = agentMethods("folders", { listChanges, readVersions, readRunTexts });
