import pMap from "p-map";
import { isHoldfastError } from "../../contract/errors.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import type { Undone, UndoRequest } from "../../contract/memory.ts";
import { actorOf, type Call, ownerOfId, type RouteHandlers } from "../../core/index.ts";
import { ownerOf } from "../../storage/ids.ts";
import { memoryMethods } from "./versions.ts";

export const routes: RouteHandlers = { "POST /v1/runs/{id}/undo": undoTree };

type UndoCall = Call<"POST /v1/runs/{id}/undo">;

/** Agents share no transaction, so a dry run checks all of them first. Undo is idempotent, so a retry completes it. */
async function undoTree(call: UndoCall): Promise<Undone> {
  const { platform, params, body, caller } = call;
  const byAgent = [...Map.groupBy(await treeOf(call), ownerOf)];
  const undo = async (request: UndoRequest) => {
    const undoIn = async ([agent, runs]: [string, string[]]) => {
      const undo = { ...request, runId: params.id, runs, author: actorOf(caller) };
      const outcome = await memoryMethods(platform, agent).undo(undo);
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

/** The run and its descendants that still exist. The caller needs access to each of their agents. */
async function treeOf(call: UndoCall): Promise<string[]> {
  const tree: string[] = [];
  const visit = async (id: string): Promise<string[]> => {
    try {
      const below = await memoryMethods(call.platform, ownerOfId(call.caller, id)).runsBelow(id);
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
