import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { CommandError } from "../command-error.ts";
import { type Files, isFolder, readFolder } from "../push/read-folder.ts";
import { contentsOf, type Entry, foldersIn } from "./contents.ts";
import { fetchGit, isGitUrl } from "./git.ts";
import {
  integrityOf,
  LOCK_FILE,
  type LockEntry,
  PACKAGE_NAME,
  PACKAGES_DIR,
  packageDir,
  readLock,
  writeLock,
} from "./lock.ts";

export interface InstalledPackage extends LockEntry {
  name: string;
  /** Whether the lock entry is new or has changed. */
  changed: boolean;
  entries: Entry[];
  /** The entries before an update. */
  previous_entries?: Entry[];
}

type Origin = Pick<LockEntry, "source" | "ref">;

/** Parses `SOURCE` or `SOURCE#REF` into the form stored in the lock file at `root`. */
function parseSource(spec: string, root: string): Origin {
  const [, location = spec, ref] = isFolder(spec) ? [] : (/^(.+)#([^#]+)$/.exec(spec) ?? []);
  if (!isGitUrl(location)) return { source: relative(root, resolve(location)).replaceAll("\\", "/") || ".", ref };
  const url = URL.parse(location);
  if (url?.password || (url?.username && /^https?:$/.test(url.protocol)))
    throw new CommandError(
      `That URL contains a login, which would be saved in ${LOCK_FILE}. Use git's credential helper, or ssh.`,
    );
  return { source: location, ref: ref ?? "HEAD" };
}

function fetchPackage(root: string, { source, ref }: Origin, lockedCommit?: string) {
  const location = isGitUrl(source) ? source : resolve(root, source);
  if (!isGitUrl(source) && !isFolder(location))
    throw new CommandError(`${location} is not a folder. Pass a folder or a git URL.`);
  const { files, commit } =
    ref === undefined
      ? { ...readFolder(location, { mayBeEmpty: true }), commit: undefined }
      : fetchGit(location, lockedCommit ?? ref);
  if (foldersIn(files).length === 0)
    throw new CommandError(`${source} has no agent.yaml, model.md or SKILL.md, so it is not a package.`);
  return { files, locked: { source, ref, commit, integrity: integrityOf(files) } };
}

/** The old copy is kept until the new one is complete. */
function unpack(root: string, name: string, files: Files): void {
  mkdirSync(join(root, PACKAGES_DIR), { recursive: true });
  writeFileSync(join(root, PACKAGES_DIR, ".gitignore"), "*\n");
  const tempDir = mkdtempSync(join(root, PACKAGES_DIR, ".draft-"));
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(tempDir, path)), { recursive: true });
    writeFileSync(join(tempDir, path), bytes);
  }
  rmSync(packageDir(root, name), { recursive: true, force: true });
  renameSync(tempDir, packageDir(root, name));
}

const installedFiles = (root: string, name: string): Files =>
  isFolder(packageDir(root, name)) ? readFolder(packageDir(root, name), { mayBeEmpty: true }).files : new Map();

const entriesOf = (root: string, name: string) => contentsOf(name, packageDir(root, name), installedFiles(root, name));

async function install(root: string, name: string, origin: Origin): Promise<InstalledPackage> {
  const { files, locked } = fetchPackage(root, origin);
  const lock = await readLock(root);
  const before = lock.get(name);
  const previous_entries = before && (await entriesOf(root, name));
  unpack(root, name, files);
  writeLock(root, lock.set(name, locked));
  const changed = locked.integrity !== before?.integrity || locked.commit !== before.commit;
  return { name, ...locked, changed, entries: await entriesOf(root, name), previous_entries };
}

export async function addPackage(root: string, spec: string, as?: string): Promise<InstalledPackage> {
  const origin = parseSource(spec, root);
  const location = isGitUrl(origin.source) ? origin.source : resolve(root, origin.source);
  const name = as?.replace(/^@/, "") ?? /([^/\\:]+?)(\.git)?[/\\]*$/.exec(location)?.[1]?.toLowerCase() ?? "";
  if (!PACKAGE_NAME.test(name))
    throw new CommandError(
      `"${name}" is not a valid name: a package name is 1 to 63 of a-z, 0-9, - and _. Choose another with --as.`,
    );
  const existing = (await readLock(root)).get(name);
  if (existing && existing.source !== origin.source)
    throw new CommandError(`@${name} is already ${existing.source}. Remove it, or choose another name with --as.`);
  return install(root, name, origin);
}

/** Reinstalls each package that is missing or modified, exactly as the lock file records it. */
export async function restorePackages(root: string): Promise<InstalledPackage[]> {
  const lock = await readLock(root);
  for (const [name, locked] of lock) {
    if (integrityOf(installedFiles(root, name)) === locked.integrity) continue;
    const fetched = fetchPackage(root, locked, locked.commit);
    if (fetched.locked.integrity !== locked.integrity)
      throw new CommandError(
        `${locked.source} no longer matches ${LOCK_FILE}. Run \`holdfast update ${name}\` to accept the change.`,
      );
    unpack(root, name, fetched.files);
  }
  return Promise.all(
    [...lock].map(async ([name, entry]) => ({ name, ...entry, changed: false, entries: await entriesOf(root, name) })),
  );
}

async function selectLockEntries(root: string, names: string[]): Promise<[string, LockEntry][]> {
  const lock = await readLock(root);
  if (names.length === 0) return [...lock];
  return names.map((spec) => {
    const name = spec.replace(/^@/, "");
    const locked = lock.get(name);
    if (locked) return [name, locked];
    throw new CommandError(`${LOCK_FILE} has no package ${name}. It has: ${[...lock.keys()].join(", ") || "none"}.`);
  });
}

export async function updatePackages(root: string, names: string[]): Promise<InstalledPackage[]> {
  const updated: InstalledPackage[] = [];
  for (const [name, locked] of await selectLockEntries(root, names)) updated.push(await install(root, name, locked));
  return updated;
}

export async function removePackages(root: string, names: string[]): Promise<string[]> {
  const removed = (await selectLockEntries(root, names)).map(([name]) => name);
  writeLock(root, new Map([...(await readLock(root))].filter(([name]) => !removed.includes(name))));
  for (const name of removed) rmSync(packageDir(root, name), { recursive: true, force: true });
  return removed;
}
