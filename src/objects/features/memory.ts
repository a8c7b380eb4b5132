import { RpcTarget } from "cloudflare:workers";
import { isHoldfastError } from "../../contract/errors.ts";
import type { NoteQuery, NoteRequest, NoteStatsQuery, SearchQuery } from "../../contract/memory.ts";
import type { Route } from "../../ledger/outbox.ts";
import { type Delegated, type ForgetRoute, forgetDelegate, forgetSession } from "../../memory/forget.ts";
import { keepsJournal, writeJournal } from "../../memory/journal.ts";
import { countNotes, listNotes, writeNote } from "../../memory/notes.ts";
import { indexPastRuns } from "../../memory/past-runs.ts";
import { search, searchMemory } from "../../memory/search.ts";
import { diffVersion, redactVersion, runsBelow, type Undo, undoRuns } from "../../memory/versions.ts";
import type { Extension } from "../../runs/extension.ts";
import type { Runtime } from "../../runs/runtime.ts";
import { lazily } from "../../storage/database.ts";
import { agentOf, type Env } from "../env.ts";
import type { Kit } from "./kit.ts";

/** So a search never has more than about this many runs to index first. */
const INDEX_EVERY_RUNS = 500;

export class MemoryRpc extends RpcTarget {
  readonly #runtime: Runtime;
  readonly #journal: Route<string>;
  readonly #others: ForgetRoute;

  constructor(runtime: Runtime, journal: Route<string>, others: ForgetRoute) {
    super();
    this.#runtime = runtime;
    this.#journal = journal;
    this.#others = others;
  }

  listNotes(query: NoteQuery) {
    return listNotes(this.#runtime, query);
  }

  countNotes(query: NoteStatsQuery) {
    return countNotes(this.#runtime, query);
  }

  writeNote(note: NoteRequest, author: string) {
    return writeNote(this.#runtime, note, author);
  }

  search(query: SearchQuery) {
    return search(this.#runtime, query);
  }

  diff(id: string, from: string | undefined) {
    return diffVersion(this.#runtime, id, from);
  }

  redact(id: string, actor: string) {
    return redactVersion(this.#runtime, id, actor);
  }

  runsBelow(id: string) {
    return runsBelow(this.#runtime, id);
  }

  async forget(runs: Delegated[]): Promise<void> {
    for (const run of runs) await forgetDelegate(this.#runtime, this.#others, run);
  }

  async undo(undo: Undo) {
    await this.#journal.flush();
    return undoRuns(this.#runtime, undo);
  }
}

export function wireMemory({ env, runtime, outbox }: Kit): { extension: Extension; rpc: MemoryRpc } {
  const tool = lazily(() => searchMemory(runtime));
  const indexing = outbox.route<null>("index", () => indexPastRuns(runtime));
  const journal = outbox.route<string>("journal", async (runIds) => {
    for (const id of runIds) await writeJournal(runtime, id);
  });
  const others: ForgetRoute = outbox.route("forget", (runs, agent) => tellToForget(env, agent, runs));

  const extension: Extension = {
    onEnded(run) {
      if (run.head.seq % INDEX_EVERY_RUNS === 0) indexing.add(null);
      if (!keepsJournal(runtime, run)) return;
      journal.add(run.head.id);
      void journal.flush();
    },
    eraseSession: (session, runIds) => forgetSession(runtime, others, session, runIds),
    tools: ({ builtin_tools }) => (builtin_tools.includes("search_memory") ? [tool()] : []),
  };
  return { extension, rpc: new MemoryRpc(runtime, journal, others) };
}

async function tellToForget(env: Env, agent: string, runs: Delegated[]): Promise<void> {
  try {
    await agentOf(env, agent).memory.forget(runs);
  } catch (error) {
    // An agent that has been deleted has forgotten everything.
    if (!isHoldfastError(error) || error.code !== "not_found") throw error;
  }
}
