import type { Feature } from "../../core/index.ts";
import { eraseReaders } from "./batches.ts";
import { learningMethods } from "./distillation.ts";
import { distillSkill } from "./draft-skill.ts";
import { dream } from "./dream/dream.ts";
import { quotedRuns, skillUses } from "./schema.ts";
import { countUses, listSkills } from "./skills.ts";
import { distillWiki } from "./wiki.ts";

export const learning: Feature = {
  routes: () => import("./routes.ts"),
  agentRoutes: { "GET /v1/agents/{agent}/skills": (host, { query }) => listSkills(host, query) },
  methods: [learningMethods],
  attach: (host) => ({
    workflows: { dream: dream(host), distill_wiki: distillWiki(host), distill_skill: distillSkill(host) },
    onEnded: (run) => countUses(host, run),
    eraseRuns: (ids) => eraseReaders(host, ids),
    erase() {
      for (const table of [skillUses, quotedRuns]) host.db.delete(table).run();
    },
  }),
};

export { dreamTask } from "./tasks.ts";
