import pMap from "p-map";
import * as z from "zod";
import type { Caller } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { RUNNER_PROTOCOL, type Runner, RunnerName } from "../../contract/runners.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { actorOf, authorizeFor, DELETED, type RouteHandlers, requireAdminToken } from "../../core/index.ts";
import { readCursor, toPage } from "../../storage/paging.ts";
import { credentialOf, serves } from "./claims.ts";
import { REGISTRY, runnerOf } from "./runner-object.ts";

const READ_CONCURRENCY = 10;

export const routes: RouteHandlers = {
  "GET /v1/runners": async ({ platform, caller, query: { agent, cursor, limit } }) => {
    if (agent !== undefined) authorizeFor(caller, agent);
    const after = readCursor(cursor, z.string()) ?? "";
    const names = (await runnerOf(platform, REGISTRY).names()).filter((name) => name > after);
    const read = async (name: string) => {
      const runner = await runnerOf(platform, name).describe();
      return runner ? asSeenBy(caller, { name, ...runner }) : [];
    };
    const runners = (await pMap(names, read, { concurrency: READ_CONCURRENCY }))
      .flat()
      .filter(({ used_by }) => agent === undefined || used_by.includes(agent));
    return toPage(runners, limit, { position: ({ name }) => name, item: (runner) => runner });
  },

  "POST /v1/runners/{runner}/tickets": async ({ platform, params, caller, body }) => {
    const name = parseOrThrow(RunnerName, params.runner);
    const credential = credentialOf(caller, requireAdminToken(platform));
    await runnerOf(platform, REGISTRY).enrol(name);
    return runnerOf(platform, name).issueTicket({ credential, actor: actorOf(caller), agents: caller.agents }, body);
  },

  "GET /v1/runners/{runner}/connection": ({ platform, params, req }) => {
    const protocols = req.header("sec-websocket-protocol")?.split(/\s*,\s*/);
    if (req.header("upgrade")?.toLowerCase() !== "websocket" || !protocols?.includes(RUNNER_PROTOCOL)) {
      const message = `Open this as a WebSocket, with the subprotocols ${RUNNER_PROTOCOL} and ticket.TICKET.`;
      throw new HoldfastError("invalid_request", message);
    }
    return runnerOf(platform, parseOrThrow(RunnerName, params.runner)).fetch(req.raw);
  },

  "DELETE /v1/runners/{runner}": async ({ platform, params: { runner: name } }) => {
    if (!(await runnerOf(platform, REGISTRY).names()).includes(name)) {
      throw new HoldfastError("not_found", "There is no runner of that name. GET /v1/runners lists them.");
    }
    await runnerOf(platform, name).forget();
    await runnerOf(platform, REGISTRY).strike(name);
    return DELETED;
  },
};

/** A confined token sees only the runners of its own agents, and no other agent's name. */
function asSeenBy(caller: Caller, runner: Runner): Runner[] {
  const own = (agents: string[]) => agents.filter((agent) => serves(caller.agents, agent));
  const seen = { ...runner, agents: runner.agents && own(runner.agents), used_by: own(runner.used_by) };
  return caller.agents === null || seen.agents?.length || seen.used_by.length ? [seen] : [];
}
