import * as z from "zod";
import { isJsonObject } from "../../contract/json.ts";
import type { Skill } from "../agent-spec.ts";
import { MAX_PLAYBOOK_CHARS } from "../playbooks.ts";
import { quote, type Report } from "../report.ts";
import { type Source, type Sources, sourcesUnder } from "../sources.ts";
import { readFrontMatter } from "../text/front-matter.ts";
import { oneLine } from "../text/lines.ts";

const SKILL_NAME = /^[a-z0-9][a-z0-9-]{0,63}$/;
/** Every skill's description is in every prompt. */
const MAX_DESCRIPTION_CHARS = 1024;
const MAX_SKILLS = 200;

const Scalar = z.union([z.string(), z.number()]).transform((value) => oneLine(String(value)));
const Triggers = z
  .union([z.array(Scalar), Scalar.transform((text) => text.split(/[,，、]/).map(oneLine))])
  .transform((triggers) => triggers.filter((trigger) => trigger !== ""))
  .pipe(z.array(z.string().max(100)).max(30));

export function readSkills(sources: Sources, report: Report): Skill[] {
  const skills = new Map<string, Skill>();
  for (const source of sourcesUnder(sources, "skills/")) {
    const skill = readSkill(source, report);
    if (!skill) continue;
    const duplicate = skills.get(skill.name);
    const skip = (why: string) => report.warn({ path: source.path }, `This skill is left out: ${why}`);
    if (duplicate) skip(`${duplicate.path} has the same name; rename one`);
    else if (skills.size >= MAX_SKILLS) skip(`an agent has at most ${MAX_SKILLS}; remove some`);
    else skills.set(skill.name, skill);
  }
  return [...skills.values()];
}

function readSkill({ path, text }: Source, report: Report): Skill | undefined {
  const { fields, body, problem, lineOf } = readFrontMatter(text);
  const warn = (key: string, message: string) => report.warn({ path, line: lineOf(key) }, message);
  if (problem) report.warn({ path, line: problem.line }, `The front matter is broken. ${problem.message}`);

  const { name } = fields;
  const description = typeof fields.description === "string" ? oneLine(fields.description) : "";
  if (typeof name !== "string" || !SKILL_NAME.test(name)) {
    warn("name", "This skill is left out: give it a `name` of at most 64 lower-case letters, digits and hyphens");
    return undefined;
  }
  if (description === "") {
    warn("description", `The skill ${quote(name)} is left out: give it a \`description\` that says when to load it`);
    return undefined;
  }
  if (description.length > MAX_DESCRIPTION_CHARS) {
    warn("description", `Only the first ${MAX_DESCRIPTION_CHARS} characters go into the prompt; shorten it`);
  }

  // The Agent Skills format keeps client-specific keys under `metadata`.
  const own = { ...(isJsonObject(fields.metadata) && fields.metadata), ...fields };
  const { data: triggers = [], success } = Triggers.safeParse(own.triggers ?? []);
  if (!success) warn("triggers", "`triggers` is ignored; list at most 30 words or phrases of up to 100 characters");
  if (triggers.length > 0 && body.trim().length > MAX_PLAYBOOK_CHARS) {
    warn(
      "triggers",
      `A trigger puts only the first ${MAX_PLAYBOOK_CHARS} characters into the prompt; shorten the skill`,
    );
  }
  const listed = [description, Scalar.safeParse(own.when_to_use).data].filter(Boolean).join(" ");
  const version = Scalar.safeParse(own.version).data?.slice(0, 40) || null;
  return { name, description: listed.slice(0, MAX_DESCRIPTION_CHARS).toWellFormed(), path, version, triggers };
}
