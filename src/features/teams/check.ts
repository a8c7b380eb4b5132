import { suggest } from "../../config/report.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { jsonBytes, ownValue } from "../../contract/json.ts";
import { KIB, TEAM_LIMITS } from "../../contract/limits.ts";
import {
  channelsOf,
  listenersOf,
  type Member,
  REPORT_CHANNEL,
  sendEdgesOf,
  type Topology,
  workerMayHave,
} from "./topology.ts";
import { wireProblems } from "./wires.ts";

const PROBLEMS_SHOWN = 10;

export const refusal = (message: string) => new HoldfastError("invalid_request", message);

export const unknownName = (what: string, name: string, known: string[]): string =>
  `there is no ${what} \`${name}\`; ${known.length > 0 ? suggest(name, known) : "make it first"}`;

/** Throws an error that lists the problems by field. */
export function checkTopology(topology: Topology): void {
  const tooLarge = sizeProblem(topology);
  if (tooLarge) throw new HoldfastError("too_large", `A team has at most ${tooLarge}. Split it, and link the parts.`);

  const channels = channelsOf(topology);
  const problems = [
    ...channels
      .filter((name, position) => channels.indexOf(name) !== position)
      .map((name) => {
        const owner = name === REPORT_CHANNEL ? "the root" : `the member ${name}`;
        return { field: `channels.${name}`, message: `${owner} has a channel of this name; choose another` };
      }),
    ...Object.entries(topology.members).flatMap(([name, member]) =>
      memberProblems(topology, channels, name, member).map(([key, message]) => ({
        field: `members.${name}.${key}`,
        message,
      })),
    ),
  ].slice(0, PROBLEMS_SHOWN);
  if (problems.length === 0) return;
  const lines = problems.map(({ field, message }) => `${field}: ${message}`);
  throw new HoldfastError("invalid_request", lines.join("\n"), problems);
}

function sizeProblem(topology: Topology): string | undefined {
  const { members, channels, wires, links, topologyBytes } = TEAM_LIMITS;
  if (Object.keys(topology.members).length > members) return `${members} members`;
  if (Object.keys(topology.channels).length > channels) return `${channels} channels`;
  if (Object.values(topology.members).some((one) => one.output_wiring.length > wires))
    return `${wires} wires per member`;
  if (Object.values(topology.channels).some((one) => (one.links?.length ?? 0) > links))
    return `${links} links per channel`;
  return jsonBytes(topology) > topologyBytes ? `${topologyBytes / KIB} KiB as JSON` : undefined;
}

function memberProblems(topology: Topology, channels: string[], name: string, member: Member): [string, string][] {
  const maker = member.worker?.maker;
  const edgeProblems = (edge: "listen" | "can_send", channel: string): string[] => {
    if (!channels.includes(channel)) return [unknownName("channel or member", channel, channels)];
    if (maker === undefined || workerMayHave(topology, maker, edge, channel)) return [];
    return [`a worker has only edges that its maker has, and ${maker} has no \`${edge}\` for ${channel}`];
  };
  const targets = member.output_wiring.map(({ to }) => to);
  const problems = {
    listen: member.listen.flatMap((channel) => edgeProblems("listen", channel)),
    can_send: member.can_send.flatMap((channel) => edgeProblems("can_send", channel)),
    output_wiring: member.output_wiring.flatMap((wire, position) => [
      ...edgeProblems("can_send", wire.to),
      ...(wire.to === name ? ["a member never receives its own messages; wire it to another"] : []),
      ...(targets.indexOf(wire.to) === position ? [] : [`${wire.to} is named twice; keep one`]),
      ...wireProblems(wire),
    ]),
    worker_templates:
      member.worker_templates.length > 0 && !member.privileged ? ["making workers needs `privileged: true`"] : [],
  };
  return Object.entries(problems).flatMap(([key, all]) => all.map((message): [string, string] => [key, message]));
}

export function warningsOf(topology: Topology): string[] {
  const cycle = findCycle(topology);
  const unused = Object.entries(topology.channels).filter(
    ([name, { links = [] }]) => links.length === 0 && listenersOf(topology, name).length === 0,
  );
  return [
    ...(cycle ? [`There is a cycle: ${cycle.join(" -> ")}. The limits of its chain will end it.`] : []),
    ...unused.map(([name]) => `Nobody listens to ${name}, so its messages are only logged.`),
  ];
}

/** Finds members that can wake each other in a cycle. The first is repeated at the end. */
function findCycle(topology: Topology): string[] | undefined {
  const listeners = new Map(channelsOf(topology).map((channel) => [channel, listenersOf(topology, channel)]));
  const seen = new Set<string>();
  const visit = (name: string, path: string[]): string[] | undefined => {
    if (path.includes(name)) return [...path.slice(path.indexOf(name)), name];
    if (seen.has(name)) return undefined;
    seen.add(name);
    const wired = ownValue(topology.members, name)?.output_wiring.map(({ to }) => to) ?? [];
    const woken = new Set([...sendEdgesOf(topology, name), ...wired].flatMap((to) => listeners.get(to) ?? []));
    woken.delete(name);
    return firstCycle(woken, [...path, name]);
  };
  const firstCycle = (names: Iterable<string>, path: string[]) => {
    for (const name of names) {
      const cycle = visit(name, path);
      if (cycle) return cycle;
    }
    return undefined;
  };
  return firstCycle(Object.keys(topology.members), []);
}
