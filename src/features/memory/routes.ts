import pMap from "p-map";
import { isHoldfastError } from "../../contract/errors.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import type { Undone, UndoRequest } from "../../contract/memory.ts";
import { actorOf } from "../../core/auth/callers.ts";
import { ownerOf } from "../../storage/ids.ts";
import { agentOf } from "../../worker/env.ts";
import { type App, type Call, ownerOfId, route } from "../../worker/http/route.ts";

export function memoryRoutes(app: App): void {
  route(app, "GET /v1/agents/{agent}/notes", ({ env, params, query }) =>
    agentOf(env, params.agent).memory.listNotes(query),
  );

  route(app, "GET /v1/agents/{agent}/notes/stats", ({ env, params, query }) =>
    agentOf(env, params.agent).memory.countNotes(query),
  );

  route(app, "POST /v1/agents/{agent}/notes", ({ env, params, body, caller }) =>
    agentOf(env, params.agent).memory.writeNote(body, actorOf(caller)),
  );

  route(app, "GET /v1/agents/{agent}/search", ({ env, params, query }) =>
    agentOf(env, params.agent).memory.search(query),
  );

  route(app, "GET /v1/agents/{agent}/versions/{id}/diff", ({ env, params, query }) =>
    agentOf(env, params.agent).memory.diff(params.id, query.from),
  );

  route(app, "POST /v1/agents/{agent}/versions/{id}/redact", async ({ env, params, caller }) => ({
    redacted: await agentOf(env, params.agent).memory.redact(params.id, actorOf(caller)),
  }));

  route(app, "POST /v1/runs/{id}/undo", undoTree);
}

type UndoCall = Call<"POST /v1/runs/{id}/undo">;

/** Agents share no transaction, so all are asked before any is changed. Each undoes once, so a retry finishes the rest. */
async function undoTree(call: UndoCall): Promise<Undone> {
  const { env, params, body, caller } = call;
  const byAgent = [...Map.groupBy(await treeOf(call), ownerOf)];
  const undo = async (request: UndoRequest) => {
    const undoIn = async ([agent, runs]: [string, string[]]) => {
      const undo = { ...request, runId: params.id, runs, author: actorOf(caller) };
      const outcome = await agentOf(env, agent).memory.undo(undo);
      return outcome ? [{ agent, outcome }] : [];
    };
    const parts = (await pMap(byAgent, undoIn, CONNECTION_LIMIT)).flat();
    return {
      commits: parts.map(({ agent, outcome: { id, changed, kept = [] } }) => ({ agent, id, changed, kept })),
      already_undone: parts.length > 0 && parts.every(({ outcome }) => outcome.alreadyUndone),
    };
  };
  if (byAgent.length > 1 && !body.dry_run) await undo({ ...body, dry_run: true });
  return undo(body);
}

/** The run and all below it that still exist. The caller must be allowed each of their agents. */
async function treeOf(call: UndoCall): Promise<string[]> {
  const tree: string[] = [];
  const visit = async (id: string): Promise<string[]> => {
    try {
      const below = await ownerOfId(call, id)().memory.runsBelow(id);
      tree.push(id);
      return below;
    } catch (error) {
      if (id !== call.params.id && isHoldfastError(error) && error.code === "not_found") return [];
      throw error;
    }
  };
  let level = [call.params.id];
  while (level.length > 0) level = (await pMap(level, visit, CONNECTION_LIMIT)).flat();
  return tree;
}
