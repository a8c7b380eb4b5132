import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sourceName } from "../../config/paths.ts";
import { type Files, isFolder, readFolder } from "../push/read-folder.ts";
import { type Found, type LeftOut, PROJECT_FILE } from "./discover.ts";

/** The folder for files that are kept but must not be read as configuration. */
const SET_ASIDE = "imported/";

const GATES = ["judges.md", "mandates.md", "policy.md"];

/** A vault's agent, while it is being assembled into one self-contained folder. */
export interface Draft {
  files: Files;
  leftOut: LeftOut[];
  /** Whether the agent had a policy file that Holdfast does not enforce. */
  lostGate: boolean;
}

export const pathOf = (files: Files, name: string) => [...files.keys()].find((path) => sourceName(path) === name);

/** Moves a file to where the compiler ignores it, and returns its bytes. */
function setAside(files: Files, name: string): Buffer | undefined {
  const path = pathOf(files, name) ?? "";
  const bytes = files.get(path);
  if (bytes) files.set(SET_ASIDE + path, bytes).delete(path);
  return bytes;
}

export function assemble({ dir, cascade }: Found, own: Files, root: string): Draft {
  const draft: Draft = { files: new Map(own), leftOut: [], lostGate: false };
  const role: Files = cascade ? readFolder(cascade.role, { mayBeEmpty: true }).files : new Map();
  if (cascade) addProject(draft, cascade.project);
  addRole(draft, role, cascade?.role ?? dir);
  addSharedPersona(draft, [root, join(dir, "..")]);

  for (const name of GATES) if (setAside(draft.files, name)) loseGate(draft, join(dir, name));
  if ([...own.keys()].some((path) => /^tools\/.+\.py$/.test(path))) {
    const reason =
      "Python tools are kept as files, but cannot be called. Serve them from a runner, or declare them as `http_tools`.";
    draft.leftOut.push({ path: join(dir, "tools"), reason });
  }
  return draft;
}

function loseGate(draft: Draft, path: string): void {
  const reason = `It is kept under ${SET_ASIDE} and not enforced, so the agent is in \`permission_mode: safe\` until you write its rules.`;
  draft.leftOut.push({ path, reason });
  draft.lostGate = true;
}

/** The agent's own model.md or tools.md replaces the role's. Its tools.override.md wins, and is added to the role's. */
function addRole({ files, leftOut }: Draft, role: Files, roleDir: string): void {
  const override = setAside(files, "tools.override.md");
  const roleTools = role.get(pathOf(role, "tools.md") ?? "");
  if (override) {
    const ownTools = setAside(files, "tools.md");
    const parts = [roleTools ?? ownTools, override].flatMap((bytes) => (bytes ? new TextDecoder().decode(bytes) : []));
    files.set("tools.md", Buffer.from(parts.join("\n\n")));
  }
  for (const [path, bytes] of role) {
    const name = sourceName(path);
    if (/^prompt\.md$/i.test(path)) files.set("persona/ROLE.md", bytes);
    else if (name !== "model.md" && name !== "tools.md")
      leftOut.push({
        path: join(roleDir, path),
        reason: "Only a role's PROMPT.md, model.md and tools.md are inherited.",
      });
    else if (!pathOf(files, name)) files.set(name, bytes);
  }
}

function addProject(draft: Draft, project: string): void {
  for (const entry of readdirSync(project, { withFileTypes: true }).filter(({ name }) => PROJECT_FILE.test(name))) {
    const [path, name] = [join(project, entry.name), entry.name.toLowerCase()];
    if (entry.isDirectory()) {
      for (const [inner, bytes] of readFolder(path, { mayBeEmpty: true }).files) {
        const place = /\.md$/i.test(inner) ? "persona/" : SET_ASIDE;
        draft.files.set(`${place}project-${name}-${inner.replaceAll("/", "--")}`, bytes);
      }
    } else if (!entry.isFile()) draft.leftOut.push({ path, reason: "Links are not imported." });
    else draft.files.set(`${GATES.includes(name) ? SET_ASIDE : "persona/"}project-${name}`, readFileSync(path));
    if (GATES.includes(name)) loseGate(draft, path);
  }
}

/** A link to a missing shared persona is left in place, and the compiler warns about it. */
function addSharedPersona({ files }: Draft, roots: string[]): void {
  const link = new TextDecoder().decode(files.get(pathOf(files, "persona.link.md") ?? ""));
  const id = /^\W*(?:persona_id|persona|id)\W*:[\s"'`*]*(\w[\w.-]*)/im.exec(link)?.[1];
  const shared = id && roots.map((root) => join(root, ".personas", id)).find(isFolder);
  if (!shared) return;
  setAside(files, "persona.link.md");
  for (const [path, bytes] of readFolder(shared, { mayBeEmpty: true }).files) {
    setAside(files, sourceName(`persona/${path}`) ?? "");
    files.set(`persona/${path}`, bytes);
  }
}
