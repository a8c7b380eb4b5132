import { isSource } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { MIB } from "../../contract/limits.ts";
import type { AgentHost, CommitOptions, Staged, StagedFile } from "../../core/index.ts";
import { CURRENT, type StagedRow, type Uploads } from "./uploads.ts";

/** Twice what would compile, so that the compiler gets to name the file, and far less than would fill the isolate. */
const MAX_SOURCE_BYTES = 8 * MIB;

/** Lands an upload as one commit. Asked again, it gives that commit. */
export function landUpload(
  { files }: AgentHost,
  uploads: Uploads,
  id: string,
  options: CommitOptions,
): Promise<CommitReply> {
  function load(): Staged {
    const rows = uploads.filesOf(id);
    const current = rows.filter(({ at }) => at === CURRENT);
    const history = rows.filter(({ at }) => at !== CURRENT);
    if (history.length > 0) checkHistory(history, current, files.exists);
    if (current.reduce((total, { path, size }) => total + (isSource(path) ? size : 0), 0) > MAX_SOURCE_BYTES) {
      const message = "Configuration, persona and SKILL.md files may take 4 MiB in all. Move reference text to wiki/.";
      throw new HoldfastError("too_large", message);
    }
    const fileOf = (row: StagedRow): StagedFile => ({ ...row, read: () => uploads.bytesOf(row) });
    return { files: current.map(fileOf), history: history.map((row) => ({ ...fileOf(row), at: row.at })) };
  }
  return files.commitStaged(load, { ...options, key: `upload/${id}`, also: () => uploads.close(id) });
}

function checkHistory(history: StagedRow[], current: StagedRow[], exists: boolean): void {
  if (exists) throw new HoldfastError("conflict", "The agent already has a past. Upload `history` only to make one.");
  const named = new Set(current.map(({ path }) => path));
  const stray = history.find(({ path }) => !named.has(path));
  if (!stray) return;
  const message = `${stray.path} is in \`history\` and not in \`files\`. Give its content there, or null if it is gone.`;
  throw new HoldfastError("invalid_request", message);
}
