import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { type Files, isIgnored, sizeGuard } from "../push/read-folder.ts";

const TIMEOUT_MS = 300_000;

/** Protocols that only fetch. `ext::` and remote helpers would run a program named in the URL. */
const PROTOCOLS = "file:git:http:https:ssh";

/** A regular file, and not a link or a submodule. */
const TREE_ENTRY = /^100\d{3} blob (?<id>\w+) +(?<size>\d+)\t(?<path>.+)$/s;

export const isGitUrl = (source: string): boolean => /^(\w+:\/\/|[\w.-]+@[\w.-]+:|\w+::)/.test(source);

/** Reads a commit's files from git objects. Without a checkout, no hook or filter runs and no line ending changes. */
export function fetchGit(url: string, ref: string): { commit: string; files: Files } {
  if (!/^\w[\w./+@-]*$/.test(ref)) throw new CommandError(`${JSON.stringify(ref)} is not a branch, a tag or a commit.`);
  using scratch = mkdtempDisposableSync(join(tmpdir(), "holdfast-git-"));
  const repository = scratch.path;

  function git(args: string[], input?: string): Buffer {
    const { status, stdout, stderr, error } = spawnSync(
      "git",
      ["--git-dir", repository, "-c", `core.hooksPath=${join(repository, "none")}`, ...args],
      {
        input,
        env: { ...process.env, GIT_ALLOW_PROTOCOL: PROTOCOLS },
        timeout: TIMEOUT_MS,
        maxBuffer: LIMITS.uploadBytes + 16 * MIB,
      },
    );
    if (hasCode(error, "ENOENT")) throw new CommandError("A package from git needs the `git` program. Install it.");
    if (status !== 0)
      throw new CommandError(`git could not read ${ref} of ${url}:\n${error?.message ?? String(stderr).trim()}`);
    return stdout;
  }

  git(["init", "--quiet", "--bare", "--template="]);
  git(["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref]);
  const commit = String(git(["rev-parse", "FETCH_HEAD^{commit}"])).trim();

  const count = sizeGuard(url);
  const blobs = String(git(["ls-tree", "-r", "-l", "-z", commit]))
    .split("\0")
    .flatMap((line) => {
      const { id = "", size = "", path = "." } = TREE_ENTRY.exec(line)?.groups ?? {};
      if (isIgnored(path) || path.includes("\\")) return [];
      count(path, Number(size));
      return { id, path, size: Number(size) };
    });

  // The output for each blob is a header line, the bytes, and a newline.
  const stream = git(["cat-file", "--batch"], blobs.map(({ id }) => `${id}\n`).join(""));
  const files: Files = new Map();
  let offset = 0;
  for (const { path, size } of blobs) {
    const start = stream.indexOf("\n", offset) + 1;
    files.set(path, stream.subarray(start, start + size));
    offset = start + size + 1;
  }
  return { commit, files };
}
