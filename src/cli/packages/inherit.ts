import { realpathSync } from "node:fs";
import { basename, resolve, sep } from "node:path";
import { INHERITED, inheritedPrefix, MAX_PARENTS } from "../../config/inherited-paths.ts";
import { isSource, sourceName } from "../../config/paths.ts";
import { CommandError } from "../command-error.ts";
import { type Files, filesUnder, isFolder, readFolder } from "../push/read-folder.ts";
import { locate, NotInstalledError } from "./locate.ts";
import { PACKAGES_DIR } from "./lock.ts";

const isInstalled = (dir: string) => resolve(dir).split(sep).includes(PACKAGES_DIR);

const isSkill = (files: Files): boolean => [...files.keys()].some((path) => /^skill\.md$/i.test(path));

/** Selects the files that a child inherits: the parent's configuration and skills, but not its memory. */
function inheritableFiles(dir: string, files: Files): Files {
  if (isSkill(files)) return new Map([...files].map(([path, bytes]) => [`skills/${basename(dir)}/${path}`, bytes]));
  const isInheritable = (path: string) => !path.startsWith(INHERITED) && (isSource(path) || path.startsWith("skills/"));
  return new Map([...files].filter(([path]) => isInheritable(path)));
}

/** Returns the entries of `extends`. Errors in the file are left for the compiler to report. */
async function readExtends(files: Files): Promise<string[]> {
  const text = new TextDecoder().decode([...files].find(([path]) => sourceName(path) === "agent.yaml")?.[1]);
  if (!text.includes("extends")) return [];
  const [{ parseYaml }, { parentsOf }, { normalizeText }] = await Promise.all([
    import("../../config/text/yaml.ts"),
    import("../../config/inherit.ts"),
    import("../../config/text/lines.ts"),
  ]);
  const parsed = parseYaml(normalizeText(text));
  return (parsed.ok && parentsOf(parsed.value)) || [];
}

/**
 * Returns a folder's files, plus a fresh copy under `inherited/` of each folder that it extends. A folder that was
 * pulled or unzipped without its parents keeps using the copies that came with it.
 */
export async function withInherited(dir: string, own: Files): Promise<{ files: Files; inherits: boolean }> {
  const copies: Files = new Map();
  const origins = new Map<string, string>();

  async function addParents(child: string, files: Files, descendants: string[]): Promise<void> {
    for (const reference of await readExtends(files)) {
      const prefix = inheritedPrefix(reference);
      const hasCopy = filesUnder(files, prefix).size > 0;
      const parent = await findParent(reference, child, hasCopy);
      if (parent === undefined) {
        for (const [path, bytes] of files) if (path.startsWith(INHERITED) && !copies.has(path)) copies.set(path, bytes);
        continue;
      }
      if (descendants.includes(parent))
        throw new CommandError(`${parent} extends itself, through ${child}. Remove the cycle.`);
      if (isInstalled(child) && !isInstalled(parent))
        throw new CommandError(
          `${child} extends ${reference}, which is outside its package. A package cannot read your folders.`,
        );
      const other = origins.get(prefix);
      if (other === parent) continue;
      if (other)
        throw new CommandError(`${other} and ${parent} would both be copied to ${prefix}. Rename one of them.`);
      if (origins.size === MAX_PARENTS)
        throw new CommandError(`${dir} extends more than ${MAX_PARENTS} folders. Remove some.`);
      origins.set(prefix, parent);

      const parentFiles = readFolder(parent).files;
      const inherited = inheritableFiles(parent, parentFiles);
      if (inherited.size === 0)
        throw new CommandError(`${child} extends ${reference}, which is neither an agent nor a skill.`);
      for (const path of copies.keys()) if (path.startsWith(prefix)) copies.delete(path);
      for (const [path, bytes] of inherited) copies.set(prefix + path, bytes);
      await addParents(parent, parentFiles, [...descendants, parent]);
    }
  }

  await addParents(dir, own, [realpathSync(dir)]);
  if (origins.size === 0) return { files: own, inherits: false };
  return { files: new Map([...[...own].filter(([path]) => !path.startsWith(INHERITED)), ...copies]), inherits: true };
}

async function findParent(reference: string, child: string, hasCopy: boolean): Promise<string | undefined> {
  try {
    const parent = await locate(reference.replaceAll("\\", "/"), child);
    if (isFolder(parent)) return realpathSync(parent);
    if (hasCopy) return undefined;
    throw new CommandError(
      `${child} extends ${reference}, but ${parent} is not a folder. Use a path relative to ${child}, like ../base.`,
    );
  } catch (error) {
    if (hasCopy && error instanceof NotInstalledError) return undefined;
    throw error;
  }
}
