import * as z from "zod";
import { editFrontMatter } from "../../config/text/front-matter.ts";
import { normalizeText, oneLine } from "../../config/text/lines.ts";
import { type AgentHost, AWAIT_CHILDREN, type NewChange, type Workflow } from "../../core/index.ts";
import { conclude, paragraphs } from "./conclude.ts";
import { readSource } from "./distillation.ts";
import { Distillation } from "./tasks.ts";

const ROLE = `You turn a how-to, or the record of a run that went well, into a skill: instructions that an AI agent loads when it meets the same kind of task. Write numbered steps in Markdown, with the tools to call, the checks to make and the mistakes to avoid. Generalise: leave out the people, figures and secrets of the one case. If you are given a draft, answer with the whole draft, improved. If the material shows no procedure, answer with null for "skill" and say why.`;

const Draft = z.object({
  name: z
    .string()
    .max(60)
    .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/),
  description: z.string().trim().min(1).max(1024).describe("What it does, and when to load it"),
  body: z.string().trim().min(1).max(32_000),
});
const Answer = z.object({
  summary: z.string().max(2000).describe("For the person who decides"),
  skill: Draft.nullable(),
});
type Answer = z.infer<typeof Answer>;

const latestDraft = (results: { answer: Answer }[]) => results.findLast(({ answer }) => answer.skill)?.answer.skill;

/** Proposes one skill. A long document is read in batches, each of which improves the draft. */
export const distillSkill =
  (host: AgentHost): Workflow =>
  async (context, rawParams) => {
    const params = Distillation.parse(rawParams);
    const read = await readSource(host, context, params, {
      shape: Answer,
      role: ROLE,
      preamble: (earlier) => (latestDraft(earlier) ? `The draft so far:\n${JSON.stringify(latestDraft(earlier))}` : ""),
    });
    if (!read) return AWAIT_CHILDREN;

    const { results, error } = read;
    // An incomplete skill is worse than none.
    const draft = error ? undefined : latestDraft(results);
    const source = params.from === "run" ? params.id : `documents/${params.id}/`;
    return conclude(host, context, {
      kind: "skill",
      title: `A skill from the ${params.from} ${params.id}`,
      report: paragraphs(error?.message ?? results.at(-1)?.answer.summary),
      changes: draft ? [changeOf(host, draft, source)] : [],
      error,
    });
  };

function changeOf({ files }: Pick<AgentHost, "files">, draft: z.infer<typeof Draft>, source: string): NewChange {
  const pathOf = (name: string) => `skills/${name}/SKILL.md`;
  const isTaken = (name: string) =>
    files.tree.file(pathOf(name)) ||
    files.spec.skills.some((skill) => skill.name === name || skill.path.toLowerCase() === pathOf(name).toLowerCase());
  let { name } = draft;
  for (let count = 2; isTaken(name); count++) name = `${draft.name}-${count}`;
  const fields = { name, description: oneLine(draft.description), metadata: { version: "0.1.0", source } };
  const text = editFrontMatter("", fields, normalizeText(draft.body)).replaceAll("\0", "").toWellFormed();
  return { summary: `Add the skill ${name}`, sources: [source], files: { [pathOf(name)]: text } };
}
