import { eq } from "drizzle-orm";
import { isPrivate } from "../../config/paths.ts";
import type { Comparison, Difference, FolderFile } from "../../contract/folders.ts";
import { LIMITS } from "../../contract/limits.ts";
import { type AgentHost, commits, files, versions } from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { tooManyFiles } from "./changes.ts";
import { changedIn, isDefinition, lineageOf } from "./lineage.ts";

/** Where a folder and the agent differ, and which side has changed each file. */
export function compareFolder(host: Pick<AgentHost, "db" | "files">, folder: FolderFile[]): Comparison {
  const hashes = new Map(folder.map(({ path, sha256 }) => [path, sha256]));
  const { path, id, size, confirmed } = versions;
  const { source, author, runId } = commits;
  const rows = host.db
    .select({ path, id, size, sha256: files.sha256, confirmed, source, author, runId })
    .from(files)
    .innerJoin(versions, eq(versions.id, files.versionId))
    .innerJoin(commits, eq(commits.seq, versions.commitSeq))
    .limit(LIMITS.folderFiles + 1)
    .all();
  if (rows.length > LIMITS.folderFiles) throw tooManyFiles();
  // Deleting a session must erase its private files, so they are not offered to a folder that lacks them.
  const stored = new Map(rows.filter(({ path }) => !isPrivate(path) || hashes.has(path)).map((row) => [row.path, row]));

  function differenceAt(path: string): Difference {
    const file = stored.get(path);
    // Most differences are notes and journals that the folder never had, and their long histories add nothing.
    const isAgentWritten = file?.source === "edit" && !hashes.has(path) && !isDefinition(path);
    const history = isAgentWritten ? [] : host.files.tree.history(path);
    const last = file ?? history.at(-1);
    return {
      path,
      file: file ? { version_id: file.id, size: file.size, sha256: file.sha256 } : null,
      author: last?.author ?? null,
      run_id: last?.runId ?? null,
      ...(isAgentWritten ? changedIn("agent") : lineageOf(path, history, hashes.get(path))),
    };
  }

  const paths = [...new Set([...hashes.keys(), ...stored.keys()])].sort();
  const same = [...stored.values()].filter(({ path, sha256 }) => sha256 === hashes.get(path));
  return {
    head: host.files.tree.head()?.id ?? "",
    items: paths.filter((path) => stored.get(path)?.sha256 !== hashes.get(path)).map(differenceAt),
    unconfirmed: same
      .filter((file) => isDefinition(file.path) && file.source !== "push" && !file.confirmed)
      .map(({ id }) => id),
  };
}

/** Confirms only files that define the agent. Memory that one clone has pulled may never reach the others. */
export function confirmVersions({ db, files }: Pick<AgentHost, "db" | "files">, ids: string[]): string[] {
  const confirmed = ids.filter((id) => isDefinition(files.findVersion(id).path));
  db.update(versions).set({ confirmed: true }).where(isAmong(versions.id, confirmed)).run();
  return confirmed;
}
