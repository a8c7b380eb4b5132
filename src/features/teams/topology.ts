import { ownValue } from "../../contract/json.ts";
import type { MemberDefinition, TeamDefinition } from "../../contract/teams.ts";

// A team's members and the edges between them. Everything here is pure.

interface Channel {
  description: string;
  /** Each is TEAM/CHANNEL. */
  links?: string[];
}

export interface Member extends MemberDefinition {
  stopped?: true;
  /** A worker runs as its template agent, in a session of its own. */
  worker?: { template: string; maker: string };
}

export interface Topology extends TeamDefinition {
  channels: Record<string, Channel>;
  members: Record<string, Member>;
}

export const REPORT_CHANNEL = "report_to_root";

export const NEW_MEMBER: Member = {
  listen: [],
  can_send: [],
  output_wiring: [],
  batch: false,
  privileged: false,
  worker_templates: [],
  max_workers: 3,
};

export const agentOfMember = (name: string, { worker }: Member): string => worker?.template ?? name;

export const sessionOf = (team: string, name: string, member?: Member): string =>
  member?.worker ? `team:${team}:${name}` : `team:${team}`;

/** The declared channels, the root's, and one named after each member. */
export const channelsOf = ({ channels, members, root }: Topology): string[] => [
  ...Object.keys(channels),
  ...(root === null ? [] : [REPORT_CHANNEL]),
  ...Object.keys(members),
];

export function listensTo(topology: Topology, name: string, channel: string): boolean {
  const member = ownValue(topology.members, name);
  return member !== undefined && (name === channel || name === topology.root || member.listen.includes(channel));
}

export const listenersOf = (topology: Topology, channel: string): string[] =>
  Object.keys(topology.members).filter((name) => listensTo(topology, name, channel));

/** Its `can_send`, the root's channel, and between a worker and its maker. */
export function sendEdgesOf({ members, root }: Topology, name: string): string[] {
  const member = ownValue(members, name);
  if (!member) return [];
  const workers = member.privileged ? workersOf(members, name) : [];
  const report = root === null || root === name ? [] : [REPORT_CHANNEL];
  return [...new Set([...member.can_send, ...report, ...workers, ...(member.worker ? [member.worker.maker] : [])])];
}

export const workersOf = (members: Topology["members"], maker: string): string[] =>
  Object.keys(members).filter((name) => members[name]?.worker?.maker === maker);

/** Whether a worker of this maker may have the edge. */
export function workerMayHave(
  topology: Topology,
  maker: string,
  edge: "listen" | "can_send",
  channel: string,
): boolean {
  if (edge === "listen") return listensTo(topology, maker, channel);
  return channel === maker || sendEdgesOf(topology, maker).includes(channel);
}

/** Drops workers whose maker may no longer make them, and edges that lead nowhere. */
export function pruned(topology: Topology): Topology {
  const kept = Object.entries(topology.members).filter(([, { worker }]) => {
    const maker = worker && ownValue(topology.members, worker.maker);
    return !worker || (maker?.privileged && maker.worker_templates.includes(worker.template));
  });
  const root = kept.some(([name]) => name === topology.root) ? topology.root : null;
  const left = { ...topology, root, members: Object.fromEntries(kept) };
  const channels = new Set(channelsOf(left));
  const members = kept.map(([name, member]): [string, Member] => {
    const keeps = (edge: "listen" | "can_send", channel: string) =>
      channels.has(channel) && (!member.worker || workerMayHave(left, member.worker.maker, edge, channel));
    const edges = (edge: "listen" | "can_send") => [...new Set(member[edge])].filter((to) => keeps(edge, to));
    const output_wiring = member.output_wiring.filter(({ to }) => keeps("can_send", to));
    return [name, { ...member, listen: edges("listen"), can_send: edges("can_send"), output_wiring }];
  });
  return { ...left, members: Object.fromEntries(members) };
}

/** A team as a list of sentences. What a change did is the difference of two such lists. */
function factsOf(topology: Topology | null): string[] {
  if (!topology) return [];
  const { channels, members, root, max_hops, max_runs, per_chain_usd } = topology;
  return [
    ...Object.entries({ max_hops, max_runs, per_chain_usd }).map(([limit, value]) => `${limit} is ${value}`),
    ...(root === null ? [] : [`${root} is the root`]),
    ...Object.entries(channels).flatMap(([name, { description, links = [] }]) => [
      `${name} is a channel${description && `: ${description}`}`,
      ...links.map((link) => `${name} is linked to ${link}`),
    ]),
    ...Object.entries(members).flatMap(([name, member]) => factsOfMember(member).map((fact) => `${name} ${fact}`)),
  ];
}

function factsOfMember(member: Member): string[] {
  const { worker, worker_templates, max_workers } = member;
  return [
    worker ? `is a worker of ${worker.maker}, made from ${worker.template}` : "is a member",
    ...(member.stopped ? ["is stopped"] : []),
    ...(member.batch ? ["takes all waiting messages in one run"] : []),
    ...(member.privileged ? ["is privileged"] : []),
    ...(worker_templates.length > 0 ? [`may have ${max_workers} workers from ${worker_templates.join(", ")}`] : []),
    ...member.listen.map((channel) => `listens to ${channel}`),
    ...member.can_send.map((channel) => `can send to ${channel}`),
    ...member.output_wiring.map(
      ({ to, ...rest }) => `is wired to ${to}${(rest.template ?? rest.when) ? ` with ${JSON.stringify(rest)}` : ""}`,
    ),
  ];
}

export function differences(before: Topology | null, after: Topology | null): { added: string[]; removed: string[] } {
  const [was, is] = [new Set(factsOf(before)), new Set(factsOf(after))];
  return { added: [...is].filter((fact) => !was.has(fact)), removed: [...was].filter((fact) => !is.has(fact)) };
}
