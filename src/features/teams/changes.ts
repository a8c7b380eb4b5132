import { isDeepStrictEqual } from "node:util";
import { ownValue } from "../../contract/json.ts";
import type { TeamChange, TeamDefinition } from "../../contract/teams.ts";
import { checkTopology, refusal, unknownName } from "./check.ts";
import { channelsOf, type Member, NEW_MEMBER, pruned, type Topology } from "./topology.ts";

// Each of these returns a valid team, or throws. All are pure.

export function fromDefinition(definition: TeamDefinition): Topology {
  const { root, members } = definition;
  const isListed = root === null || ownValue(members, root);
  return checked(isListed ? definition : { ...definition, members: { ...members, [root]: NEW_MEMBER } });
}

export function withMember(topology: Topology, name: string, member: Member): Topology {
  if (ownValue(topology.members, name)) throw refusal(`${name} is a member already.`);
  return checked({ ...topology, members: { ...topology.members, [name]: member } });
}

export function withChange(topology: Topology, change: TeamChange): Topology {
  const { members, channels } = topology;
  const find = <Entry>(what: string, entries: Record<string, Entry>, name: string): Entry => {
    const entry = ownValue(entries, name);
    if (entry) return entry;
    throw refusal(`${change.action}: ${unknownName(what, name, Object.keys(entries))}`);
  };
  const edit = (name: string, changed: (member: Member) => Partial<Member>, validate = checked) => {
    const member = find("member", members, name);
    return validate({ ...topology, members: { ...members, [name]: { ...member, ...changed(member) } } });
  };
  // A typo must not look like the successful removal of an edge.
  const target = (name: string): string => {
    if (channelsOf(topology).includes(name)) return name;
    throw refusal(`${change.action}: ${unknownName("channel or member", name, channelsOf(topology))}`);
  };
  const removeOrThrow = <Item>(items: Item[], matches: (item: Item) => boolean, notFound: string): Item[] => {
    if (!items.some(matches)) throw refusal(`${change.action}: ${notFound}.`);
    return items.filter((item) => !matches(item));
  };

  switch (change.action) {
    case "add_member": {
      const { action: _, member, ...definition } = change;
      return withMember(topology, member, definition);
    }
    case "remove_member":
      find("member", members, change.member);
      return pruned({ ...topology, members: without(members, change.member) });
    case "start_member":
      return edit(change.member, () => ({ stopped: undefined }));
    case "stop_member":
      return edit(change.member, () => ({ stopped: true }));
    case "create_channel":
      if (ownValue(channels, change.channel)) throw refusal(`${change.channel} is a channel already.`);
      return checked({ ...topology, channels: { ...channels, [change.channel]: { description: change.description } } });
    case "delete_channel":
      find("declared channel", channels, change.channel);
      return pruned({ ...topology, channels: without(channels, change.channel) });
    case "connect":
      return edit(change.member, (member) => ({ [change.edge]: [...member[change.edge], change.channel] }));
    case "disconnect": {
      const channel = target(change.channel);
      const notFound = `${change.member} has no \`${change.edge}\` for ${channel}`;
      return edit(
        change.member,
        (member) => ({ [change.edge]: removeOrThrow(member[change.edge], (one) => one === channel, notFound) }),
        pruned,
      );
    }
    case "wire": {
      const { action: _, member, ...wire } = change;
      return edit(member, ({ output_wiring }) => ({
        output_wiring: [...output_wiring.filter(({ to }) => to !== wire.to), wire],
      }));
    }
    case "unwire": {
      const to = target(change.to);
      return edit(change.member, ({ output_wiring }) => ({
        output_wiring: removeOrThrow(output_wiring, (wire) => wire.to === to, `${change.member} is not wired to ${to}`),
      }));
    }
    case "link":
    case "unlink": {
      const { links: before = [], ...channel } = find("declared channel", channels, change.channel);
      const links =
        change.action === "link"
          ? [...new Set([...before, change.to])]
          : removeOrThrow(before, (link) => link === change.to, `${change.channel} is not linked to ${change.to}`);
      return checked({ ...topology, channels: { ...channels, [change.channel]: { ...channel, links } } });
    }
  }
}

/** Applies to the live team only what differs between two definitions, so that other changes made to it stay. */
export function merged(last: Topology, next: Topology, live: Topology): Topology {
  const channels = mergeEntries([last.channels, next.channels, live.channels], (_, channel, { links }) => ({
    ...channel,
    links,
  }));
  const members = mergeEntries([last.members, next.members, live.members], (was = NEW_MEMBER, member, now) => {
    if (now.worker) return member;
    const list = <Item>(read: (member: Member) => Item[], keyOf: (item: Item) => string): Item[] => {
      const keyed = (one: Member) => Object.fromEntries(read(one).map((item) => [keyOf(item), item]));
      const pick = (old: Item | undefined, item: Item, current: Item) =>
        isDeepStrictEqual(old, item) ? current : item;
      return Object.values(mergeEntries([keyed(was), keyed(member), keyed(now)], pick));
    };
    return {
      ...member,
      stopped: now.stopped,
      listen: list(({ listen }) => listen, String),
      can_send: list(({ can_send }) => can_send, String),
      output_wiring: list(
        ({ output_wiring }) => output_wiring,
        ({ to }) => to,
      ),
    };
  });
  return checked(pruned({ ...next, channels, members }));
}

function mergeEntries<Entry>(
  [last, next, live]: [Record<string, Entry>, Record<string, Entry>, Record<string, Entry>],
  merge: (last: Entry | undefined, next: Entry, live: Entry) => Entry,
): Record<string, Entry> {
  const entries = Object.keys({ ...next, ...live }).flatMap((name) => {
    const [was, wanted, now] = [ownValue(last, name), ownValue(next, name), ownValue(live, name)];
    // What only one side has was either added there, and stays, or removed on the other.
    const entry = wanted && now ? merge(was, wanted, now) : was ? undefined : (wanted ?? now);
    return entry ? [[name, entry] as const] : [];
  });
  return Object.fromEntries(entries);
}

function checked(topology: Topology): Topology {
  checkTopology(topology);
  return pruned(topology);
}

const without = <Entry>(entries: Record<string, Entry>, name: string): Record<string, Entry> =>
  Object.fromEntries(Object.entries(entries).filter(([key]) => key !== name));
