import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { Name, type TeamChange } from "../../contract/teams.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { actorOf, DELETED, idempotencyKey, type Platform, type RouteHandlers } from "../../core/index.ts";
import { teamRegistry } from "./registry.ts";
import { teamOf } from "./team-object.ts";

const Params = z.object({ team: Name, channel: Name.optional() });

interface Target {
  platform: Platform;
  params: { team: string };
}

const teamIn = ({ platform, params }: Target) => teamOf(platform, parseOrThrow(Params, params).team);

/** A chain can be asked for in any team that it has reached. */
const homeOf = async (call: Target, chain: string) => teamOf(call.platform, await teamIn(call).homeOf(chain));

export const routes: RouteHandlers = {
  "GET /v1/teams": ({ platform, query }) => teamRegistry(platform).list(query),

  "PUT /v1/teams/{team}": (call) => {
    const { reset, dry_run: dryRun } = call.query;
    return teamIn(call).define(call.params.team, call.body, { author: actorOf(call.caller), reset, dryRun });
  },

  "GET /v1/teams/{team}": (call) => teamIn(call).describe(),

  "DELETE /v1/teams/{team}": async (call) => {
    await teamIn(call).erase(actorOf(call.caller));
    return DELETED;
  },

  "POST /v1/teams/{team}/changes": async (call) => {
    const { changes, base_version } = call.body;
    await Promise.all(changes.map((change) => checkLink(call, change)));
    return teamIn(call).change(changes, { author: actorOf(call.caller), baseVersion: base_version });
  },

  "GET /v1/teams/{team}/changes": (call) => teamIn(call).listVersions(call.query),

  "POST /v1/teams/{team}/channels/{channel}/messages": (call) =>
    teamIn(call).post(call.params.channel, call.body.content, idempotencyKey(call.req)),

  "GET /v1/teams/{team}/channels/{channel}/messages": (call) =>
    teamIn(call).listMessages(call.params.channel, call.query),

  "GET /v1/teams/{team}/chains": (call) => teamIn(call).listChains(call.query),

  "GET /v1/teams/{team}/chains/{id}": async (call) => (await homeOf(call, call.params.id)).readChain(call.params.id),

  "POST /v1/teams/{team}/chains/{id}/cancel": async (call) =>
    (await homeOf(call, call.params.id)).cancelChain(call.params.id, actorOf(call.caller)),
};

async function checkLink({ platform, params }: Target, change: TeamChange): Promise<void> {
  if (change.action !== "link") return;
  const [team = "", channel = ""] = change.to.split("/");
  if (team === params.team) throw new HoldfastError("invalid_request", "A link leads to a channel of another team.");
  const { channels } = await teamOf(platform, team).describe();
  if (!channels.some(({ name, kind }) => name === channel && kind === "broadcast"))
    throw new HoldfastError("invalid_request", `link: ${team} has no declared channel \`${channel}\`.`);
}
