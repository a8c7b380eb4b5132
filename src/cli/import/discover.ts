import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { sourceName } from "../../config/paths.ts";
import { isFolder, isIgnored } from "../push/read-folder.ts";

/** Deep enough for GROUP/SYSTEM/projects/PROJECT/agents/ROLE. */
const MAX_DEPTH = 6;

/** Something that was not imported, or that works differently in Holdfast, with the reason. */
export interface SkippedPath {
  path: string;
  reason: string;
}

export interface VaultAgent {
  name: string;
  dir: string;
  /** Set for an agent at SYSTEM/projects/PROJECT/agents/ROLE. */
  cascade?: { project: string; role: string };
}

/** The closest valid agent name to a folder's name. */
export const slugify = (name: string): string =>
  name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, "-")
    .replace(/^[-_]+|-+$/g, "")
    .slice(0, 63);

function findCascade(dir: string): VaultAgent["cascade"] {
  const up = (levels: number) => resolve(dir, "../".repeat(levels));
  const role = join(dir, "../../../../roles", basename(up(0)));
  const isInProject = basename(up(1)) === "agents" && basename(up(3)) === "projects";
  return isInProject && isFolder(role) ? { project: join(dir, "../.."), role } : undefined;
}

function isAgent(dir: string): boolean {
  const markers = ["agent.yaml", "model.md", "persona.link.md"];
  return readdirSync(dir).some((name) => markers.includes(sourceName(name) ?? "") || name.toLowerCase() === "persona");
}

/** Finds every agent at or under `root`, and lists the files that belong to none. */
export function discover(root: string): { agents: VaultAgent[]; strays: SkippedPath[] } {
  const agents: VaultAgent[] = [];
  const others: string[] = [];

  function visit(dir: string, depth: number): void {
    const cascade = findCascade(dir);
    if (cascade || isAgent(dir)) {
      const project = cascade ? `${basename(resolve(cascade.project))}-` : "";
      agents.push({ dir, cascade, name: slugify(project + basename(resolve(dir))) });
      return;
    }
    const [agentsBefore, othersBefore] = [agents.length, others.length];
    for (const entry of readdirSync(dir, { withFileTypes: true }).filter(({ name }) => !isIgnored(name))) {
      const path = join(dir, entry.name);
      if (entry.name === "roles" && entry.isDirectory() && existsSync(join(dir, "projects")))
        others.push(...readdirSync(path).flatMap((role) => (isIgnored(role) ? [] : join(path, role))));
      else if (entry.isDirectory() && depth < MAX_DEPTH) visit(path, depth + 1);
      else others.push(path);
    }
    // A folder with no agent in it is listed once, and not file by file.
    if (depth > 0 && agents.length === agentsBefore) others.splice(othersBefore, Infinity, dir);
  }

  visit(root, 0);
  const isUsed = (path: string) =>
    (sourceName(basename(path)) === "policy.md" && resolve(path, "..") === resolve(root)) ||
    agents.some(
      ({ cascade }) =>
        cascade &&
        (cascade.role === path || (cascade.project === join(path, "..") && PROJECT_FILE.test(basename(path)))),
    );
  const reasonFor = (path: string) =>
    basename(path) === "queue"
      ? "A project's queue is not imported. Start each waiting item as a run."
      : "It belongs to no agent, so it is not imported.";
  return { agents, strays: others.filter((path) => !isUsed(path)).map((path) => ({ path, reason: reasonFor(path) })) };
}

/** The project files that each of its agents inherits. */
export const PROJECT_FILE = /^((canon|goal|style_guide|judges|mandates)\.md|policy)$/i;
