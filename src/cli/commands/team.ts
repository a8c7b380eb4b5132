import type { FeedFilter } from "../../contract/feed.ts";
import { followFeed } from "../../sdk/client/feed.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect, resolveCredentials } from "../connect.ts";
import { dollars, excerpt, plural, time } from "../format.ts";
import { textOrStdin } from "../input.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { pushSummary } from "../push/report.ts";
import type { ApplyOptions } from "../team/apply.ts";
import { changeCommands, teamCommand } from "../team/change-commands.ts";
import { describeChain, describeChanges, describeEvent, describeTeam, senderOf } from "../team/describe.ts";
import { print, printErr, printJson, show } from "../terminal.ts";

const APPLY_EXAMPLE = "holdfast team apply examples/newsroom/team.yaml";
const BRIEF = 'briefs "Announce the new ferry timetable."';
const DEFAULT_WATCH_EVENTS = "channel,team,chain,run.ended,approval.requested";

const list = command({ name: "list", description: "List teams", examples: ["holdfast team"] }).action(
  (options: JsonOption) =>
    showList({
      ...options,
      read: (client, query) => client.request("GET /v1/teams", { query }),
      cells: {
        TEAM: (team) => team.name,
        VERSION: (team) => String(team.version),
        MEMBERS: (team) => String(team.members),
        CHANNELS: (team) => String(team.channels),
      },
      whenEmpty: "No teams. Create one with `holdfast team apply team.yaml`.",
    }),
);

const apply = command({
  name: "apply",
  description: "Push the members' folders, and create or update the team",
  examples: [APPLY_EXAMPLE, "holdfast team apply team.yaml --reset"],
})
  .argument("[file]", "the team file, or its folder", "team.yaml")
  .option("--as <team>", "the team's name (default: the file's `name`, or its folder's name)")
  .option("--reset", "also undo every change made since the last apply")
  .option("--dry-run", "check the file and the folders, and change nothing")
  .action(async (file: string, options: JsonOption & ApplyOptions) => {
    // Imported lazily, so that commands which need no schema start without zod.
    const { applyTeam } = await import("../team/apply.ts");
    const team = await applyTeam(connect(), file, options);
    if (options.json) return printJson(team);
    for (const pushed of team.pushed) print(pushSummary(pushed));
    for (const warning of team.warnings) printErr(`warning: ${warning}`);
    const size = plural(team.members.length, "member");
    print(
      options.dryRun ? `${team.name} would have ${size}.` : `${team.name} is at version ${team.version}, with ${size}.`,
    );
  });

const showTeam = teamCommand("show", "Show a team's members, with their state and edges", "").action(
  async (team: string, options: JsonOption) =>
    show(options, await connect().request("GET /v1/teams/{team}", { params: { team } }), describeTeam),
);

const send = teamCommand("send", "Post to a channel, which starts a chain", BRIEF, "writer - < brief.txt")
  .argument("<channel>", "a channel, or a member")
  .argument("<content>", "the message, or - for standard input")
  .action(async (team: string, channel: string, text: string, options: JsonOption) => {
    const body = { content: await textOrStdin(text) };
    const params = { team, channel };
    const sent = await connect().request("POST /v1/teams/{team}/channels/{channel}/messages", { params, body });
    show(options, sent, ({ chain_id }) => `Sent. \`holdfast team chain ${team} ${chain_id}\` shows the result.`);
  });

const watch = teamCommand(
  "watch",
  "Follow a team's messages, changes and runs; with --json, one event per line",
  "",
  "--channel published",
)
  .option("--channel <channels>", "only these, as a,b")
  .option("--agent <agents>", "only these, as a,b")
  .option("--kind <events>", "events or families of them, such as run,channel.message", DEFAULT_WATCH_EVENTS)
  .action(async (team: string, { json, channel, agent, kind }: JsonOption & FeedFilter) => {
    const { channels } = await connect().request("GET /v1/teams/{team}", { params: { team } });
    const unknown = channel?.split(",").find((name) => !channels.some((known) => known.name === name));
    if (unknown !== undefined) throw new CommandError(`${team} has no channel ${unknown}.`);
    // Validate here, since a rejected WebSocket only reports "offline".
    const { FeedFilter } = await import("../../contract/feed.ts");
    const { parseOrThrow } = await import("../../contract/validation.ts");
    const filter = parseOrThrow(FeedFilter, { team, channel, agent, kind });
    await new Promise<void>((_, reject) => {
      followFeed({
        ...resolveCredentials(),
        filter,
        onEvent: (event) => (json ? printJson(event) : print(describeEvent(event))),
        onStatus(status) {
          if (status === "live") printErr(`Watching ${team}. Ctrl-C stops.`);
          if (status === "offline") printErr("Offline. Missed messages are in `holdfast team log`.");
          if (status === "revoked") reject(new CommandError("The token has been revoked."));
        },
      });
    });
  });

const log = teamCommand("log", "List a channel's messages, newest first", "published")
  .argument("<channel>")
  .addOption(limitOption())
  .action((team: string, channel: string, options: ListOptions) =>
    showList({
      ...options,
      read: (client, query) =>
        client.request("GET /v1/teams/{team}/channels/{channel}/messages", { params: { team, channel }, query }),
      cells: {
        TIME: (message) => time(message.created_at),
        FROM: senderOf,
        CHAIN: (message) => message.chain_id,
        CONTENT: (message) => excerpt(message.content, 120),
      },
      whenEmpty: "No messages.",
    }),
  );

const chains = teamCommand("chains", "List a team's chains with their cost, newest first", "")
  .addOption(limitOption())
  .action((team: string, options: ListOptions) =>
    showList({
      ...options,
      read: (client, query) => client.request("GET /v1/teams/{team}/chains", { params: { team }, query }),
      cells: {
        ID: (chain) => chain.id,
        STARTED: (chain) => time(chain.created_at),
        ORIGIN: (chain) => chain.origin,
        STATUS: (chain) => chain.error?.code ?? chain.status,
        RUNS: (chain) => String(chain.run_count),
        COST: (chain) => dollars(chain.cost_usd),
      },
      whenEmpty: "No chains. `holdfast team send` starts one.",
    }),
  );

const chain = teamCommand("chain", "Show a chain's tree of runs and its cost", "CHAIN_ID")
  .argument("<id>")
  .action(async (team: string, id: string, options: JsonOption) =>
    show(options, await connect().request("GET /v1/teams/{team}/chains/{id}", { params: { team, id } }), describeChain),
  );

const cancel = teamCommand("cancel", "Cancel a chain's runs, and stop it from starting more", "CHAIN_ID")
  .argument("<id>")
  .action(async (team: string, id: string, options: JsonOption) => {
    const cancelled = await connect().request("POST /v1/teams/{team}/chains/{id}/cancel", { params: { team, id } });
    show(options, cancelled, ({ cost_usd }) => `Cancelled. It has cost ${dollars(cost_usd)} so far.`);
  });

const history = teamCommand("history", "List a team's versions, newest first", "")
  .addOption(limitOption())
  .action((team: string, options: ListOptions) =>
    showList({
      ...options,
      read: (client, query) => client.request("GET /v1/teams/{team}/changes", { params: { team }, query }),
      cells: {
        VERSION: (version) => String(version.version),
        TIME: (version) => time(version.created_at),
        AUTHOR: (version) => version.author,
        CHANGES: (version) => excerpt(describeChanges(version).join("; "), 120),
      },
      whenEmpty: "No versions.",
    }),
  );

const erase = teamCommand("delete", "Cancel a team's runs and delete its logs; its agents are kept", "").action(
  async (team: string, options: JsonOption) =>
    show(options, await connect().request("DELETE /v1/teams/{team}", { params: { team } }), () => `Deleted ${team}.`),
);

export const team = commandGroup({
  name: "team",
  examples: [APPLY_EXAMPLE, `holdfast team send newsroom ${BRIEF}`, "holdfast team watch newsroom"],
  defaultCommand: list,
  subcommands: [apply, showTeam, send, watch, log, chains, chain, cancel, history, ...changeCommands, erase],
});
