import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import type { CompileContext } from "../../config/format.ts";
import { defineKey, PLAIN_SETTING, type ValuesOf } from "../../config/key.ts";
import { mayWrite } from "../../config/paths.ts";

export const keys = {
  search_sessions: defineKey({ ...PLAIN_SETTING, schema: z.enum(["own", "all"]).default("own"), limit: true }),
  journal: defineKey({ ...PLAIN_SETTING, schema: z.boolean().default(false) }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}

export function checkJournal(spec: AgentSpec, { file, report }: CompileContext): undefined {
  if (spec.journal && !mayWrite(spec, "journal/entry.md"))
    report.error(file.at("journal"), "The agent cannot write journal/; allow it, or remove `journal`");
}
