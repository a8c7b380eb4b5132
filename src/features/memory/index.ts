import { RpcTarget } from "cloudflare:workers";
import type { NoteQuery, NoteRequest, NoteStatsQuery, SearchQuery } from "../../contract/memory.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { lazily } from "../../storage/database.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { forgetOwner, forgetSession } from "./forget.ts";
import { keepsJournal, writeJournal } from "./journal.ts";
import { countNotes, listNotes, writeNote } from "./notes.ts";
import { indexPastRuns, isIndexBehind } from "./past-runs.ts";
import { redactVersion } from "./redact.ts";
import { search, searchMemory } from "./search.ts";
import { diffVersion, runsBelow, type Undo, undoRuns } from "./versions.ts";

export class MemoryRpc extends RpcTarget {
  readonly #runtime: Runtime;
  readonly #journal: OutboxSender<string>;

  constructor(runtime: Runtime, journal: OutboxSender<string>) {
    super();
    this.#runtime = runtime;
    this.#journal = journal;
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

  async undo(undo: Undo) {
    await this.#journal.flush();
    return undoRuns(this.#runtime, undo);
  }
}

export function wireMemory({ runtime, outbox }: Kit): { extension: AgentHooks; rpc: MemoryRpc } {
  const tool = lazily(() => searchMemory(runtime));
  const indexing = outbox.sender<null>("index", () => indexPastRuns(runtime));
  const journal = outbox.sender<string>("journal", async (runIds) => {
    for (const id of runIds) await writeJournal(runtime, id);
  });

  const hook: AgentHooks = {
    onSweep() {
      if (isIndexBehind(runtime)) indexing.add(null);
    },
    onEnded(run) {
      if (!keepsJournal(runtime, run)) return;
      journal.send(run.head.id);
    },
    eraseSession: (session) => forgetSession(runtime, session),
    eraseDelegate({ request: { privateTo } }) {
      if (privateTo !== undefined) forgetOwner(runtime, privateTo);
    },
    eraseRuns: (ids) => runtime.files.forgetRuns(ids),
    tools: ({ builtin_tools }) => (builtin_tools.includes("search_memory") ? [tool()] : []),
  };
  return { extension: hook, rpc: new MemoryRpc(runtime, journal) };
}
