import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { CommandError } from "../command-error.ts";
import { type Files, isFolder, readFolder } from "../push/read-folder.ts";
import { contentsOf, type Entry, foldersIn } from "./contents.ts";
import { fetchGit, isGitUrl } from "./git.ts";
import {
  integrityOf,
  LOCK_FILE,
  PACKAGE_NAME,
  PACKAGES_DIR,
  type Pin,
  packageDir,
  readLock,
  writeLock,
} from "./lock.ts";

export interface Installed extends Pin {
  name: string;
  /** Whether the lock entry is new or has changed. */
  changed: boolean;
  entries: Entry[];
  /** The entries before an update. */
  previous_entries?: Entry[];
}

type Origin = Pick<Pin, "source" | "ref">;

/** Parses `SOURCE` or `SOURCE#REF` into the form stored in the lock file at `root`. */
function originOf(written: string, root: string): Origin {
  const [, place = written, ref] = isFolder(written) ? [] : (/^(.+)#([^#]+)$/.exec(written) ?? []);
  if (!isGitUrl(place)) return { source: relative(root, resolve(place)).replaceAll("\\", "/") || ".", ref };
  const url = URL.parse(place);
  if (url?.password || (url?.username && /^https?:$/.test(url.protocol)))
    throw new CommandError(
      `That URL contains a login, which would be saved in ${LOCK_FILE}. Use git's credential helper, or ssh.`,
    );
  return { source: place, ref: ref ?? "HEAD" };
}

function fetchPackage(root: string, { source, ref }: Origin, pinned?: string): { files: Files; pin: Pin } {
  const place = isGitUrl(source) ? source : resolve(root, source);
  if (!isGitUrl(source) && !isFolder(place))
    throw new CommandError(`${place} is not a folder. Pass a folder or a git URL.`);
  const { files, commit } =
    ref === undefined
      ? { ...readFolder(place, { mayBeEmpty: true }), commit: undefined }
      : fetchGit(place, pinned ?? ref);
  if (foldersIn(files).length === 0)
    throw new CommandError(`${source} has no agent.yaml, model.md or SKILL.md, so it is not a package.`);
  return { files, pin: { source, ref, commit, integrity: integrityOf(files) } };
}

/** The old copy is kept until the new one is complete. */
function unpack(root: string, name: string, files: Files): void {
  mkdirSync(join(root, PACKAGES_DIR), { recursive: true });
  writeFileSync(join(root, PACKAGES_DIR, ".gitignore"), "*\n");
  const draft = mkdtempSync(join(root, PACKAGES_DIR, ".draft-"));
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(draft, path)), { recursive: true });
    writeFileSync(join(draft, path), bytes);
  }
  rmSync(packageDir(root, name), { recursive: true, force: true });
  renameSync(draft, packageDir(root, name));
}

const installedFiles = (root: string, name: string): Files =>
  isFolder(packageDir(root, name)) ? readFolder(packageDir(root, name), { mayBeEmpty: true }).files : new Map();

const entriesOf = (root: string, name: string) => contentsOf(name, packageDir(root, name), installedFiles(root, name));

async function install(root: string, name: string, origin: Origin): Promise<Installed> {
  const { files, pin } = fetchPackage(root, origin);
  const pins = await readLock(root);
  const before = pins.get(name);
  const previous_entries = before && (await entriesOf(root, name));
  unpack(root, name, files);
  writeLock(root, pins.set(name, pin));
  const changed = pin.integrity !== before?.integrity || pin.commit !== before.commit;
  return { name, ...pin, changed, entries: await entriesOf(root, name), previous_entries };
}

export async function addPackage(root: string, written: string, as?: string): Promise<Installed> {
  const origin = originOf(written, root);
  const place = isGitUrl(origin.source) ? origin.source : resolve(root, origin.source);
  const name = as?.replace(/^@/, "") ?? /([^/\\:]+?)(\.git)?[/\\]*$/.exec(place)?.[1]?.toLowerCase() ?? "";
  if (!PACKAGE_NAME.test(name))
    throw new CommandError(
      `"${name}" is not a valid name: a package name is 1 to 63 of a-z, 0-9, - and _. Choose another with --as.`,
    );
  const taken = (await readLock(root)).get(name);
  if (taken && taken.source !== origin.source)
    throw new CommandError(`@${name} is already ${taken.source}. Remove it, or choose another name with --as.`);
  return install(root, name, origin);
}

/** Reinstalls each package that is missing or modified, exactly as the lock file records it. */
export async function restorePackages(root: string): Promise<Installed[]> {
  const pins = await readLock(root);
  for (const [name, pin] of pins) {
    if (integrityOf(installedFiles(root, name)) === pin.integrity) continue;
    const fetched = fetchPackage(root, pin, pin.commit);
    if (fetched.pin.integrity !== pin.integrity)
      throw new CommandError(
        `${pin.source} no longer matches ${LOCK_FILE}. Run \`holdfast update ${name}\` to accept the change.`,
      );
    unpack(root, name, fetched.files);
  }
  return Promise.all(
    [...pins].map(async ([name, pin]) => ({ name, ...pin, changed: false, entries: await entriesOf(root, name) })),
  );
}

async function pinsNamed(root: string, names: string[]): Promise<[string, Pin][]> {
  const pins = await readLock(root);
  if (names.length === 0) return [...pins];
  return names.map((written) => {
    const name = written.replace(/^@/, "");
    const pin = pins.get(name);
    if (pin) return [name, pin];
    throw new CommandError(`${LOCK_FILE} has no package ${name}. It has: ${[...pins.keys()].join(", ") || "none"}.`);
  });
}

export async function updatePackages(root: string, names: string[]): Promise<Installed[]> {
  const updated: Installed[] = [];
  for (const [name, pin] of await pinsNamed(root, names)) updated.push(await install(root, name, pin));
  return updated;
}

export async function removePackages(root: string, names: string[]): Promise<string[]> {
  const removed = (await pinsNamed(root, names)).map(([name]) => name);
  writeLock(root, new Map([...(await readLock(root))].filter(([name]) => !removed.includes(name))));
  for (const name of removed) rmSync(packageDir(root, name), { recursive: true, force: true });
  return removed;
}
