import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { Name, type TeamChange } from "../../contract/teams.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { actorOf } from "../../core/auth/callers.ts";
import { idempotencyKey } from "../../core/http/start-run.ts";
import { type Env, fleetOf, teamOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";

const Params = z.object({ team: Name, channel: Name.optional() });

interface Target {
  env: Env;
  params: { team: string };
}

const teamIn = ({ env, params }: Target) => teamOf(env, parseOrRefuse(Params, params).team);

/** A chain can be asked for in any team that it has reached. */
const homeOf = async (call: Target, chain: string) => teamOf(call.env, await teamIn(call).homeOf(chain));

export function teamRoutes(app: App): void {
  route(app, "GET /v1/teams", ({ env, query }) => fleetOf(env).listTeams(query));

  route(app, "PUT /v1/teams/{team}", (call) => {
    const { params, body, query, caller } = call;
    return teamIn(call).define(params.team, body, {
      author: actorOf(caller),
      reset: query.reset,
      dryRun: query.dry_run,
    });
  });

  route(app, "GET /v1/teams/{team}", (call) => teamIn(call).describe());

  route(app, "DELETE /v1/teams/{team}", async (call) => {
    await teamIn(call).erase(actorOf(call.caller));
    return { deleted: true as const };
  });

  route(app, "POST /v1/teams/{team}/changes", async (call) => {
    const { changes, base_version } = call.body;
    await Promise.all(changes.map((change) => checkLink(call, change)));
    return teamIn(call).change(changes, { author: actorOf(call.caller), baseVersion: base_version });
  });

  route(app, "GET /v1/teams/{team}/changes", (call) => teamIn(call).listVersions(call.query));

  route(app, "POST /v1/teams/{team}/channels/{channel}/messages", (call) =>
    teamIn(call).post(call.params.channel, call.body.content, idempotencyKey(call.context.req)),
  );

  route(app, "GET /v1/teams/{team}/channels/{channel}/messages", (call) =>
    teamIn(call).listMessages(call.params.channel, call.query),
  );

  route(app, "GET /v1/teams/{team}/chains", (call) => teamIn(call).listChains(call.query));

  route(app, "GET /v1/teams/{team}/chains/{id}", async (call) =>
    (await homeOf(call, call.params.id)).readChain(call.params.id),
  );

  route(app, "POST /v1/teams/{team}/chains/{id}/cancel", async (call) =>
    (await homeOf(call, call.params.id)).cancelChain(call.params.id, actorOf(call.caller)),
  );
}

async function checkLink({ env, params }: Target, change: TeamChange): Promise<void> {
  if (change.action !== "link") return;
  const [team = "", channel = ""] = change.to.split("/");
  if (team === params.team) throw new HoldfastError("invalid_request", "A link leads to a channel of another team.");
  const { channels } = await teamOf(env, team).describe();
  if (!channels.some(({ name, kind }) => name === channel && kind === "broadcast"))
    throw new HoldfastError("invalid_request", `link: ${team} has no declared channel \`${channel}\`.`);
}
