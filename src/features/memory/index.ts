import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import type { CompileContext } from "../../config/format.ts";
import { defineKey, PLAIN_SETTING, type ValuesOf } from "../../config/key.ts";
import { mayWrite } from "../../config/paths.ts";
import { type AgentHost, actorOf, type Feature, sessionOwner } from "../../core/index.ts";
import { journalOf, shouldJournal } from "./journal.ts";
import { countNotes, listNotes, writeNote } from "./notes.ts";
import { indexPastRuns, isIndexBehind } from "./past-runs.ts";
import { redactVersion } from "./redact.ts";
import { search, searchMemory } from "./search.ts";
import { diffVersion, memoryMethods } from "./versions.ts";

const keys = {
  search_sessions: defineKey({ ...PLAIN_SETTING, schema: z.enum(["own", "all"]).default("own"), limit: true }),
  journal: defineKey({ ...PLAIN_SETTING, schema: z.boolean().default(false) }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}

function checkJournal(spec: AgentSpec, { file, report }: CompileContext): undefined {
  if (spec.journal && !mayWrite(spec, "journal/entry.md"))
    report.error(file.at("journal"), "The agent cannot write journal/; allow it, or remove `journal`");
}

export const memory: Feature = {
  keys,
  compile: checkJournal,
  tools: [searchMemory],
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/notes": (host, { query }) => listNotes(host, query),
    "GET /v1/agents/{agent}/notes/stats": (host, { query }) => countNotes(host, query),
    "POST /v1/agents/{agent}/notes": (host, { body, caller }) => writeNote(host, body, actorOf(caller)),
    "GET /v1/agents/{agent}/search": (host, { query }) => search(host, query),
    "GET /v1/agents/{agent}/versions/{id}/diff": (host, { params, query }) => diffVersion(host, params.id, query.from),
    "POST /v1/agents/{agent}/versions/{id}/redact": async (host, { params, caller }) => ({
      redacted: await redactVersion(host, params.id, actorOf(caller)),
    }),
  },
  methods: [memoryMethods],
  attach(host) {
    const indexing = host.outbox.sender<null>("index", () => indexPastRuns(host), { survivesRestore: true });
    const journal = journalOf(host);
    return {
      onSweep() {
        if (isIndexBehind(host)) indexing.add(null);
      },
      onEnded(run) {
        if (shouldJournal(host, run)) journal.send(run.record.id);
      },
      eraseSession(session) {
        host.files.index.removeSession(session);
        forgetOwner(host, sessionOwner(host.agent, session));
      },
      eraseDelegate({ request: { privateTo } }) {
        if (privateTo !== undefined) forgetOwner(host, privateTo);
      },
      eraseRuns: (ids) => host.files.unindexRuns(ids),
    };
  },
};

/** Erases the private files, proposals and prompts of one owner. */
function forgetOwner(
  { files, proposals, texts }: Pick<AgentHost, "files" | "proposals" | "texts">,
  owner: string,
): void {
  files.erasePrivateFiles(owner);
  proposals.erasePrivate(owner);
  texts.forget(owner);
}
