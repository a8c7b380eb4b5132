import * as z from "zod";
import { HoldfastError, isHoldfastError } from "../../../contract/errors.ts";
import { Content, Name, TeamChange } from "../../../contract/teams.ts";
import { parseOrThrow } from "../../../contract/validation.ts";
import { type AgentHost, defineTool, type ToolContext } from "../../../core/index.ts";
import type { MemberRun } from "../send.ts";
import { sessionOf } from "../topology.ts";
import { membershipsOf } from "./memberships.ts";
import { type TeamPort, teamPortOf } from "./port.ts";
import { chainRunOf, checkRights, rightsMethods, rightsOf } from "./runs.ts";

const ACTIONS = [
  "add_member",
  "remove_member",
  "start_member",
  "stop_member",
  "create_channel",
  "delete_channel",
  "connect",
  "disconnect",
  "wire",
  "unwire",
] as const;

/** Calls the team that the run acts in. Each call is idempotent, so a lost one is retried once. */
function withTeam<Result>(
  { runs, platform }: Pick<AgentHost, "runs" | "platform">,
  { runId }: ToolContext,
  call: (team: TeamPort, from: MemberRun) => Promise<Result>,
) {
  const run = runs.get(runId);
  const chainRun = run && chainRunOf(run);
  const membership = chainRun?.seat;
  if (!chainRun || !membership)
    throw new HoldfastError("denied", "This run acts in no team. Give your answer instead.");
  const attempt = () => call(teamPortOf(platform, membership.team), { ...chainRun, seat: membership });
  return attempt().catch((error: unknown) => (isHoldfastError(error) ? Promise.reject(error) : attempt()));
}

const isMember = (host: AgentHost) => membershipsOf(host).current().length > 0;
const isPrivileged = (host: AgentHost) =>
  membershipsOf(host)
    .current()
    .some(({ role }) => role === "privileged");

export const TEAM_TOOLS = [
  defineTool({
    name: "send_channel",
    description: "Sends a message to a channel of your team, which wakes its listeners. It does not wait for a reply.",
    risk: "reversible_write",
    writes: "other",
    offered: "atRunTime",
    isAvailable: isMember,
    input: z.strictObject({
      channel: Name.describe("One that your prompt says you can send to"),
      content: Content.describe("All that the listeners need; they see nothing of your conversation"),
    }),
    async run(message, context, host) {
      await withTeam(host, context, (team, from) => team.send(from, { ...message, key: context.key }));
      return `Sent to ${message.channel}.`;
    },
  }),
  defineTool({
    name: "team_status",
    description: "Lists your team's members with their edges and state, and its channels.",
    risk: "read_only",
    writes: "nothing",
    offered: "atRunTime",
    isAvailable: isPrivileged,
    input: z.strictObject({}),
    run: async (_, context, host) =>
      JSON.stringify(await withTeam(host, context, (team, from) => team.statusFor(from))),
  }),
  defineTool({
    name: "change_team",
    description:
      "Makes one change to your team. The actions on members take `member`, and those on channels `channel`. " +
      "connect and disconnect take `member`, `edge` and `channel`. wire and unwire take `member` and `to`.",
    risk: "external_side_effect",
    writes: "other",
    offered: "atRunTime",
    isAvailable: isPrivileged,
    // Flat, since several providers take no union at the top of a tool's schema.
    input: z.strictObject({
      action: z.enum(ACTIONS),
      member: Name.optional(),
      channel: Name.optional(),
      description: z.string().optional().describe("Of a new channel"),
      edge: z.enum(["listen", "can_send"]).optional(),
      to: Name.optional().describe("The member or channel that gets the member's answers"),
      template: z.string().optional().describe("Of a wire; {{output}} is the answer"),
    }),
    async run(input, context, host) {
      const change = parseOrThrow(TeamChange, input, "invalid_tool_input");
      if (change.action === "link" || change.action === "unlink")
        throw new HoldfastError("denied", "Only the team's owner can change its links.");
      // Otherwise it could put any agent of the fleet to work.
      if (change.action === "add_member" && !context.spec.delegates.includes(change.member))
        throw new HoldfastError(
          "not_in_roster",
          `You can add only your \`delegates\`, and ${change.member} is not one of them.`,
        );
      const version = await withTeam(host, context, (team, from) => team.changeAsMember(from, change, context.key));
      return `Done. The team is at version ${version}.`;
    },
  }),
  defineTool({
    name: "make_worker",
    description:
      "Adds a worker to your team. Give it work with send_channel, using its name as the channel; its answers come " +
      "back to you as messages. You pay for its runs. Remove it with change_team when it is done.",
    risk: "external_side_effect",
    writes: "other",
    offered: "atRunTime",
    isAvailable: isPrivileged,
    input: z.strictObject({
      name: Name,
      template: Name.describe("One of the agents that your prompt lists"),
      listen: z.array(Name).max(50).default([]).describe("Channels that you listen to yourself"),
      can_send: z.array(Name).max(50).default([]).describe("Channels that you can send to yourself"),
    }),
    run: (request, context, host) =>
      withTeam(host, context, async (team, from) => {
        await team.checkTemplate(from, request.template);
        const own = rightsOf(host, sessionOf(from.seat.team, from.seat.member));
        const template = await rightsMethods(host.platform, request.template).rightsOf(null);
        checkRights(host.format, [request.template, template], [host.agent, own]);
        await team.makeWorker(from, request, context.key);
        return `${request.name} is ready. Send it work on the channel ${request.name}.`;
      }),
  }),
];
