import { sql } from "drizzle-orm";
import * as z from "zod";
import type { Page, PageQuery } from "../../contract/fields.ts";
import type { Skill } from "../../contract/learning.ts";
import { type AgentHost, filesOfSkill, inputOf, type RunState, setupOf, toolCallsOf } from "../../core/index.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { skillUses } from "./schema.ts";

const LoadSkillInput = z.object({ skill_name: z.string() });

/** Call it in the transaction that ends the run, so that each run counts once. */
export function countUses(host: AgentHost, { record, steps }: RunState): void {
  if (!host.specIfValid()?.skills.length) return;
  const playbooks = setupOf(steps)?.playbooks ?? [];
  const loads = toolCallsOf(steps)
    .filter(({ name, result }) => name === "load_skill" && result?.status === "ok")
    .flatMap((call) => LoadSkillInput.safeParse(inputOf(call)).data?.skill_name ?? []);

  for (const name of new Set([...playbooks, ...loads])) {
    const [loaded, triggered] = [Number(loads.includes(name)), Number(playbooks.includes(name))];
    const last = { lastUsedAt: host.now(), lastRunId: record.id };
    const added = {
      loaded: sql`${skillUses.loaded} + ${loaded}`,
      triggered: sql`${skillUses.triggered} + ${triggered}`,
    };
    host.db
      .insert(skillUses)
      .values({ name, loaded, triggered, ...last })
      .onConflictDoUpdate({ target: skillUses.name, set: { ...added, ...last } })
      .run();
  }
}

export function listSkills({ db, files }: Pick<AgentHost, "db" | "files">, { limit, cursor }: PageQuery): Page<Skill> {
  const after = readCursor(cursor, z.string()) ?? "";
  const uses = db.select().from(skillUses).all();
  const skills = files.spec.skills.filter(({ name }) => name > after).sort((a, b) => (a.name < b.name ? -1 : 1));
  return toPage(skills, limit, {
    position: ({ name }) => name,
    item(skill) {
      const use = uses.find(({ name }) => name === skill.name);
      return {
        ...skill,
        version_id: files.tree.file(skill.path)?.versionId ?? "",
        files: filesOfSkill(files, skill),
        loaded: use?.loaded ?? 0,
        triggered: use?.triggered ?? 0,
        last_used_at: use ? isoTime(use.lastUsedAt) : null,
        last_run_id: use?.lastRunId ?? null,
      };
    },
  });
}
