import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sourceName } from "../../config/paths.ts";
import { type Files, isFolder, readFolder } from "../push/read-folder.ts";
import { PROJECT_FILE, type SkippedPath, type VaultAgent } from "./discover.ts";

/** The folder for files that are kept but must not be read as configuration. */
const SET_ASIDE = "imported/";

const POLICY_FILES = ["judges.md", "mandates.md", "policy.md"];

/** A vault's agent, while it is being assembled into one self-contained folder. */
export interface AssembledAgent {
  files: Files;
  leftOut: SkippedPath[];
  /** Whether the agent had a policy file that Holdfast does not enforce. */
  hasUnenforcedPolicy: boolean;
}

export const findSource = (files: Files, name: string) => [...files.keys()].find((path) => sourceName(path) === name);

/** Moves a file to where the compiler ignores it, and returns its bytes. */
function setAside(files: Files, name: string): Buffer | undefined {
  const path = findSource(files, name) ?? "";
  const bytes = files.get(path);
  if (bytes) files.set(SET_ASIDE + path, bytes).delete(path);
  return bytes;
}

export function assemble({ dir, cascade }: VaultAgent, own: Files, root: string): AssembledAgent {
  const agent: AssembledAgent = { files: new Map(own), leftOut: [], hasUnenforcedPolicy: false };
  const role: Files = cascade ? readFolder(cascade.role, { mayBeEmpty: true }).files : new Map();
  if (cascade) addProject(agent, cascade.project);
  addRole(agent, role, cascade?.role ?? dir);
  addSharedPersona(agent, [root, join(dir, "..")]);

  for (const name of POLICY_FILES) if (setAside(agent.files, name)) reportUnenforcedPolicy(agent, join(dir, name));
  if ([...own.keys()].some((path) => /^tools\/.+\.py$/.test(path))) {
    const reason =
      "Python tools are kept as files, but cannot be called. Serve them from a runner, or declare them as `http_tools`.";
    agent.leftOut.push({ path: join(dir, "tools"), reason });
  }
  return agent;
}

function reportUnenforcedPolicy(agent: AssembledAgent, path: string): void {
  const reason = `It is kept under ${SET_ASIDE} and not enforced, so the agent is in \`permission_mode: safe\` until you write its rules.`;
  agent.leftOut.push({ path, reason });
  agent.hasUnenforcedPolicy = true;
}

/** The agent's own model.md or tools.md replaces the role's. Its tools.override.md wins, and is added to the role's. */
function addRole({ files, leftOut }: AssembledAgent, role: Files, roleDir: string): void {
  const override = setAside(files, "tools.override.md");
  const roleTools = role.get(findSource(role, "tools.md") ?? "");
  if (override) {
    const ownTools = setAside(files, "tools.md");
    const parts = [roleTools ?? ownTools, override].flatMap((bytes) => (bytes ? new TextDecoder().decode(bytes) : []));
    files.set("tools.md", Buffer.from(parts.join("\n\n")));
  }
  for (const [path, bytes] of role) {
    const name = sourceName(path);
    if (/^prompt\.md$/i.test(path)) files.set("persona/ROLE.md", bytes);
    else if (name !== "model.md" && name !== "tools.md")
      leftOut.push({ path: join(roleDir, path), reason: "Only PROMPT.md, model.md and tools.md are inherited." });
    else if (!findSource(files, name)) files.set(name, bytes);
  }
}

function addProject(agent: AssembledAgent, project: string): void {
  for (const entry of readdirSync(project, { withFileTypes: true }).filter(({ name }) => PROJECT_FILE.test(name))) {
    const [path, name] = [join(project, entry.name), entry.name.toLowerCase()];
    if (entry.isDirectory()) {
      for (const [inner, bytes] of readFolder(path, { mayBeEmpty: true }).files) {
        const prefix = /\.md$/i.test(inner) ? "persona/" : SET_ASIDE;
        agent.files.set(`${prefix}project-${name}-${inner.replaceAll("/", "--")}`, bytes);
      }
    } else if (!entry.isFile()) agent.leftOut.push({ path, reason: "Links are not imported." });
    else agent.files.set(`${POLICY_FILES.includes(name) ? SET_ASIDE : "persona/"}project-${name}`, readFileSync(path));
    if (POLICY_FILES.includes(name)) reportUnenforcedPolicy(agent, path);
  }
}

/** A link to a missing shared persona is left in place, and the compiler warns about it. */
function addSharedPersona({ files }: AssembledAgent, roots: string[]): void {
  const link = new TextDecoder().decode(files.get(findSource(files, "persona.link.md") ?? ""));
  const id = /^\W*(?:persona_id|persona|id)\W*:[\s"'`*]*(\w[\w.-]*)/im.exec(link)?.[1];
  const shared = id && roots.map((root) => join(root, ".personas", id)).find(isFolder);
  if (!shared) return;
  setAside(files, "persona.link.md");
  for (const [path, bytes] of readFolder(shared, { mayBeEmpty: true }).files) {
    setAside(files, sourceName(`persona/${path}`) ?? "");
    files.set(`persona/${path}`, bytes);
  }
}
