import type { FeedEvent } from "../../contract/feed.ts";
import type { ChainTree, ChannelMessage, Team, TeamVersion } from "../../contract/teams.ts";
import { columns, dollars, plural, table, time } from "../format.ts";

const names = (list: string[]) => list.join(",") || "-";

export function describeTeam(team: Team): string {
  const { name, version, root, max_hops, max_runs, per_chain_usd } = team;
  const members = table(team.members, {
    MEMBER: (member) => member.name + (member.name === root ? " (root)" : member.made_by ? " (worker)" : ""),
    STATE: (member) => member.problem ?? member.state,
    WAITING: (member) => String(member.waiting),
    LISTENS: (member) => (member.name === root ? "(all)" : names(member.listen)),
    "CAN SEND": (member) => names(member.can_send),
    "WIRED TO": (member) => names(member.output_wiring.map(({ to }) => to)),
  });
  const channels = table(
    team.channels.filter(({ kind }) => kind !== "direct"),
    { CHANNEL: ({ name }) => name, LINKS: ({ links }) => names(links), DESCRIPTION: ({ description }) => description },
  );
  const limits = `${plural(max_hops, "hop")}, ${plural(max_runs, "run")} and ${dollars(per_chain_usd)}`;
  return [`${name}, version ${version}. A chain may have ${limits}.`, members, channels].join("\n\n");
}

export const senderOf = ({ kind, sender, from_team }: ChannelMessage): string =>
  (from_team ? `${from_team}/` : "") + (sender ?? (kind === "notice" ? "(holdfast)" : "(outside)"));

/** Indented, so that no content can pose as another message. */
const describeMessage = (message: ChannelMessage): string =>
  `${time(message.created_at)} #${message.channel} ${senderOf(message)}\n${message.content.replace(/^/gm, "    ")}`;

export const describeChanges = ({ added, removed }: TeamVersion): string[] => [
  ...removed.map((fact) => `- ${fact}`),
  ...added.map((fact) => `+ ${fact}`),
];

export function describeChain({ id, status, error, cost_usd, per_chain_usd, runs }: ChainTree): string {
  const ids = new Set(runs.map((run) => run.id));
  const byCause = Map.groupBy(runs, ({ caused_by }) => (caused_by && ids.has(caused_by) ? caused_by : null));
  const rows = (cause: string | null, depth: number): string[][] =>
    (byCause.get(cause) ?? []).flatMap((run) => [
      [`${"·".repeat(depth)}${run.member ?? run.agent}`, run.trigger, run.status, dollars(run.cost_usd), run.id],
      ...rows(run.id, depth + 1),
    ]);
  const heading = `Chain ${id} is ${status}, and has cost ${dollars(cost_usd)} of ${dollars(per_chain_usd)}.`;
  return [heading, error?.message, columns(rows(null, 0))].filter(Boolean).join("\n");
}

export function describeEvent(event: FeedEvent): string {
  switch (event.event) {
    case "channel.message":
      return describeMessage(event.data);
    case "team.changed":
      return [`Version ${event.data.version}, by ${event.data.author}`, ...describeChanges(event.data)].join("\n    ");
    case "team.deleted":
      return `Deleted by ${event.data.author}.`;
    case "chain.stopped":
      return `Chain ${event.data.chain_id} stopped. ${event.data.error.message}`;
    case "run.ended":
      return `${event.agent} ${event.data.status}, ${dollars(event.data.cost_usd)}. ${event.data.error?.message ?? ""}`.trim();
    default:
      return `${event.agent} ${event.event} ${event.run_id}`;
  }
}
