import { isUtf8 } from "node:buffer";
import * as z from "zod";
import type { AgentSpec, Skill } from "../../../config/agent-spec.ts";
import type { FolderFacts } from "../../../config/format.ts";
import { readFrontMatter } from "../../../config/text/front-matter.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { pathProblem, toText } from "../../files/changes.ts";
import type { FileView } from "../../files/view.ts";
import { defineTool } from "../define-tool.ts";

const FILES_LISTED = 100;
const NEEDS_SKILL = { description: "a skill under skills/", isMet: ({ hasSkills }: FolderFacts) => hasSkills };

export const loadSkill = defineTool({
  name: "load_skill",
  description: "Gives the instructions of one of the available skills. Load a skill before you do work that it covers.",
  risk: "read_only",
  writes: "nothing",
  offered: "byDefault",
  requires: NEEDS_SKILL,
  input: z.strictObject({ skill_name: z.string() }),
  async run({ skill_name }, { spec, files }) {
    const skill = findSkill(spec, skill_name);
    const { body } = readFrontMatter((await files.readText(skill.path)) ?? "");
    const paths = spec.builtin_tools.includes("load_skill_file") ? filesOfSkill(files, skill) : [];
    if (paths.length === 0) return body || skill.description;
    return `${body}\n[Its files, for load_skill_file: ${paths.join(", ")}]`;
  },
});

export const loadSkillFile = defineTool({
  name: "load_skill_file",
  description: "Gives a text file from a skill's folder, such as a reference or a template that the skill mentions.",
  risk: "read_only",
  writes: "nothing",
  offered: "byDefault",
  requires: NEEDS_SKILL,
  input: z.strictObject({
    skill_name: z.string(),
    relative_path: z.string().describe("From the skill's folder, like references/forms.md"),
  }),
  // Before the policy is applied, so that a rule sees the one spelling of a path.
  resolve: (input) => ({ ...input, relative_path: String(input.relative_path).replace(/^(\.\/)+/, "") }),
  async run({ skill_name, relative_path: path }, { spec, files }) {
    const skill = findSkill(spec, skill_name);
    const problem = pathProblem(path);
    if (problem)
      throw new HoldfastError("invalid_tool_input", `relative_path must stay in the skill's folder, but ${problem}.`);
    const bytes = await files.read(folderOf(skill) + path);
    if (!bytes)
      throw new HoldfastError(
        "not_found",
        `The skill has no such file. It has: ${filesOfSkill(files, skill).join(", ") || "none"}.`,
      );
    if (!isUtf8(bytes)) throw new HoldfastError("tool_failed", `${path} is not UTF-8 text.`);
    return toText(bytes) || "[The file is empty.]";
  },
});

function findSkill({ skills }: AgentSpec, name: string): Skill {
  const skill = skills.find((skill) => skill.name === name);
  if (skill) return skill;
  throw new HoldfastError(
    "not_found",
    `There is no such skill. The skills are: ${skills.map(({ name }) => name).join(", ")}.`,
  );
}

const folderOf = ({ path }: Skill) => path.slice(0, path.lastIndexOf("/") + 1);

/** The paths, from its folder, of a skill's files other than SKILL.md. */
export function filesOfSkill({ tree }: Pick<FileView, "tree">, skill: Skill): string[] {
  const prefix = folderOf(skill);
  return tree
    .filesUnder(prefix, { limit: FILES_LISTED })
    .flatMap(({ path }) => (path === skill.path ? [] : path.slice(prefix.length)));
}
