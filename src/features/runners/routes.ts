import pMap from "p-map";
import * as z from "zod";
import type { Caller } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { RUNNER_PROTOCOL, type Runner, RunnerName } from "../../contract/runners.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { actorOf, authorizeFor, requireAdminToken } from "../../core/auth/callers.ts";
import { readCursor, toPage } from "../../storage/paging.ts";
import { runnerOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";
import { credentialOf, serves } from "../runners/claims.ts";
import { REGISTER } from "./registry.ts";

const READS_AT_ONCE = 10;

export function runnerRoutes(app: App): void {
  route(app, "GET /v1/runners", async ({ env, caller, query: { agent, cursor, limit } }) => {
    if (agent !== undefined) authorizeFor(caller, agent);
    const after = readCursor(cursor, z.string()) ?? "";
    const names = (await runnerOf(env, REGISTER).names()).filter((name) => name > after);
    const read = async (name: string) => {
      const runner = await runnerOf(env, name).describe();
      return runner ? asSeenBy(caller, { name, ...runner }) : [];
    };
    const runners = (await pMap(names, read, { concurrency: READS_AT_ONCE }))
      .flat()
      .filter(({ used_by }) => agent === undefined || used_by.includes(agent));
    return toPage(runners, limit, { position: ({ name }) => name, item: (runner) => runner });
  });

  route(app, "POST /v1/runners/{runner}/tickets", async ({ env, params, caller, body }) => {
    const name = parseOrRefuse(RunnerName, params.runner);
    const credential = credentialOf(caller, requireAdminToken(env));
    await runnerOf(env, REGISTER).enrol(name);
    return runnerOf(env, name).issueTicket({ credential, actor: actorOf(caller), agents: caller.agents }, body);
  });

  route(app, "GET /v1/runners/{runner}/connection", ({ env, params, context: { req } }) => {
    const protocols = req.header("sec-websocket-protocol")?.split(/\s*,\s*/);
    if (req.header("upgrade")?.toLowerCase() !== "websocket" || !protocols?.includes(RUNNER_PROTOCOL)) {
      const message = `Open this as a WebSocket, with the subprotocols ${RUNNER_PROTOCOL} and ticket.TICKET.`;
      throw new HoldfastError("invalid_request", message);
    }
    return runnerOf(env, parseOrRefuse(RunnerName, params.runner)).fetch(req.raw);
  });

  route(app, "DELETE /v1/runners/{runner}", async ({ env, params: { runner: name } }) => {
    if (!(await runnerOf(env, REGISTER).names()).includes(name)) {
      throw new HoldfastError("not_found", "There is no runner of that name. GET /v1/runners lists them.");
    }
    await runnerOf(env, name).forget();
    await runnerOf(env, REGISTER).strike(name);
    return { deleted: true as const };
  });
}

/** A confined token sees only the runners of its own agents, and no other agent's name. */
function asSeenBy(caller: Caller, runner: Runner): Runner[] {
  const own = (agents: string[]) => agents.filter((agent) => serves(caller.agents, agent));
  const seen = { ...runner, agents: runner.agents && own(runner.agents), used_by: own(runner.used_by) };
  return caller.agents === null || seen.agents?.length || seen.used_by.length ? [seen] : [];
}
