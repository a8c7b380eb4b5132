import { Argument, type Command } from "commander";
import type * as z from "zod";
import type { TeamChange } from "../../contract/teams.ts";
import { command, type JsonOption, parseList } from "../command.ts";
import { connect } from "../connect.ts";
import { printErr, show } from "../terminal.ts";

async function change(team: string, teamChange: z.input<typeof TeamChange>, options: JsonOption): Promise<void> {
  const changed = await connect().request("POST /v1/teams/{team}/changes", {
    params: { team },
    body: { changes: [teamChange] },
  });
  if (!options.json) for (const warning of changed.warnings) printErr(`warning: ${warning}`);
  show(options, changed, ({ version }) => `${team} is at version ${version}.`);
}

export const teamCommand = (name: string, description: string, ...examples: string[]): Command =>
  command({
    name,
    description,
    examples: examples.map((rest) => `holdfast team ${name} newsroom ${rest}`.trim()),
  }).argument("<team>");

const memberCommand = (verb: "remove" | "start" | "stop", description: string) =>
  teamCommand(verb, description, "writer")
    .argument("<member>")
    .action((team: string, member: string, options: JsonOption) =>
      change(team, { action: `${verb}_member`, member }, options),
    );

const edgeCommand = (action: "connect" | "disconnect", description: string) =>
  teamCommand(action, description, "writer listen briefs", "writer can_send published")
    .argument("<member>")
    .addArgument(new Argument("<edge>").choices(["listen", "can_send"]))
    .argument("<channel>")
    .action((team: string, member: string, edge: "listen" | "can_send", channel: string, options: JsonOption) =>
      change(team, { action, member, edge, channel }, options),
    );

const linkCommand = (action: "link" | "unlink", description: string) =>
  teamCommand(action, description, "published website/incoming")
    .argument("<channel>")
    .argument("<to>", "TEAM/CHANNEL")
    .action((team: string, channel: string, to: string, options: JsonOption) =>
      change(team, { action, channel, to }, options),
    );

export const changeCommands = [
  teamCommand("add", "Add an agent as a member", "translator --listen published")
    .argument("<agent>")
    .option("--listen <channels>", "as a,b", parseList)
    .option("--can-send <channels>", "as a,b", parseList)
    .option("--batch", "handle all waiting messages in one run")
    .action(
      (team: string, member: string, options: JsonOption & { listen?: string[]; canSend?: string[]; batch?: true }) => {
        const { listen, canSend: can_send, batch } = options;
        return change(team, { action: "add_member", member, listen, can_send, batch }, options);
      },
    ),
  memberCommand("remove", "Remove a member, with its edges, its workers and its waiting messages"),
  memberCommand("stop", "Stop a member; its messages are queued"),
  memberCommand("start", "Start a stopped member, and deliver its queued messages"),
  teamCommand("create-channel", "Create a channel", 'corrections "Mistakes in what is published"')
    .argument("<channel>")
    .argument("[description]")
    .action((team: string, channel: string, description: string | undefined, options: JsonOption) =>
      change(team, { action: "create_channel", channel, description }, options),
    ),
  teamCommand("delete-channel", "Delete a channel and its edges; its log is kept", "corrections")
    .argument("<channel>")
    .action((team: string, channel: string, options: JsonOption) =>
      change(team, { action: "delete_channel", channel }, options),
    ),
  edgeCommand("connect", "Let a member listen to a channel, or send to it"),
  edgeCommand("disconnect", "Remove an edge"),
  teamCommand("wire", "Forward a member's answers", 'writer reviewer --template "Review: {{output}}"')
    .argument("<member>")
    .argument("<to>", "a member or a channel")
    .option("--template <text>", "the message, in which {{output}} is the answer")
    .action((team: string, member: string, to: string, options: JsonOption & { template?: string }) =>
      change(team, { action: "wire", member, to, template: options.template }, options),
    ),
  teamCommand("unwire", "Stop forwarding a member's answers", "writer reviewer")
    .argument("<member>")
    .argument("<to>")
    .action((team: string, member: string, to: string, options: JsonOption) =>
      change(team, { action: "unwire", member, to }, options),
    ),
  linkCommand("link", "Link a channel to another team's channel"),
  linkCommand("unlink", "Unlink two channels; each keeps its log"),
];
