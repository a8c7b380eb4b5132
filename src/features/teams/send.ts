import { count, gte } from "drizzle-orm";
import { type Failure, HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { TEAM_LIMITS } from "../../contract/limits.ts";
import type { ChannelMessage } from "../../contract/teams.ts";
import { derivedId, randomId } from "../../storage/ids.ts";
import type { TeamMembership } from "./chain.ts";
import { blocksNewRuns, ensureChain, stopChain, tooManyHops } from "./chains.ts";
import { limitsOf, type TeamDeps, topologyOf } from "./deps.ts";
import { findMessage, logMessage, noSuchChannel, recipientsOf, viewOfMessage } from "./log.ts";
import type { ChainRun, OutgoingMessage, RunReport } from "./messages.ts";
import { deliveries } from "./object-schema.ts";
import { channelsOf, sendEdgesOf } from "./topology.ts";
import { renderWire } from "./wires.ts";

// The four ways into a channel: a post from outside, `send_channel`, a wire and a link.

export type MemberRun = ChainRun & { seat: TeamMembership };

export function post(deps: TeamDeps, channel: string, content: string, key: string | undefined): ChannelMessage {
  const topology = topologyOf(deps);
  if (!channelsOf(topology).includes(channel)) throw noSuchChannel(deps, channel);
  const id = key === undefined ? randomId() : derivedId(`${deps.team}/${channel}/${key}`);
  const earlier = findMessage(deps, id, channel);
  if (earlier?.content === content) return viewOfMessage(earlier);
  if (earlier)
    throw new HoldfastError(
      "idempotency_mismatch",
      "This Idempotency-Key was used for another message. Use a new key.",
    );

  const chain = { id: randomId(), team: deps.team, limits: limitsOf(topology), hop: 1 };
  const message: OutgoingMessage = { id, channel, kind: "post", sender: null, fromTeam: null, chain, content };
  checkRoom(deps, message);
  return deps.db.transaction(() => {
    ensureChain(deps, chain, channel, channel);
    return viewOfMessage(logMessage(deps, message));
  });
}

/** `key` names the tool call. */
export function send(
  deps: TeamDeps,
  from: MemberRun,
  { channel, content, key }: { channel: string; content: string; key: string },
): void {
  const id = derivedId(key);
  if (findMessage(deps, id, channel)) return;
  const edges = sendEdgesOf(topologyOf(deps), from.seat.member);
  if (!edges.includes(channel)) {
    const others = edges.length > 0 ? `You can send to: ${edges.join(", ")}.` : "You can send to no channel.";
    throw new HoldfastError("denied", `In team ${deps.team} you have no send edge to ${channel}. ${others}`);
  }
  const message = messageFrom(from, { id, channel, content, kind: "send" });
  checkRoom(deps, message);
  const stop = deps.db.transaction(() => logOrStop(deps, from, message));
  if (stop) throw new HoldfastError(stop.code, `The message was not sent. ${stop.message}`);
}

/** Call it in a transaction. */
export function followWires(deps: TeamDeps, from: RunReport & MemberRun): void {
  const { answer, seat: membership, run } = from;
  if (!answer) return;
  for (const wire of ownValue(topologyOf(deps).members, membership.member)?.output_wiring ?? []) {
    const content = renderWire(wire, { ...answer, member: membership.member });
    const id = derivedId(`${run}/wire/${wire.to}`);
    if (content !== undefined)
      logOrStop(deps, from, messageFrom(from, { id, channel: wire.to, content, kind: "wire" }));
  }
}

/** Call it in a transaction. A message that was in flight when the link was removed is dropped. */
export function receiveLinked(deps: TeamDeps, message: OutgoingMessage, from: string): void {
  const { channel, chain } = message;
  if (!ownValue(topologyOf(deps).channels, channel)?.links?.includes(from)) return;
  if (!blocksNewRuns(ensureChain(deps, chain, from, channel))) logMessage(deps, message, from);
}

function messageFrom(
  { run, seat: membership, chain }: MemberRun,
  part: Pick<OutgoingMessage, "id" | "channel" | "content" | "kind">,
): OutgoingMessage {
  const { id, team, limits, hop } = chain;
  return { ...part, sender: membership.member, fromTeam: null, chain: { id, team, limits, hop: hop + 1, cause: run } };
}

/** Logs a member's message, or returns why its chain has stopped. */
function logOrStop(deps: TeamDeps, { run, trigger }: ChainRun, message: OutgoingMessage): Failure | undefined {
  const chain = ensureChain(deps, message.chain, trigger, message.channel);
  const stop = chain.stop ?? tooManyHops(message.chain);
  if (stop) stopChain(deps, chain, stop, { run, channel: message.channel });
  else logMessage(deps, message);
  return stop;
}

/** Not called for wires and links, which have no caller to refuse, so their messages are always accepted. */
function checkRoom(deps: TeamDeps, message: OutgoingMessage): void {
  const { waitingMessages } = TEAM_LIMITS;
  const recipients = recipientsOf(deps, message);
  const full = deps.db
    .select({ member: deliveries.member })
    .from(deliveries)
    .groupBy(deliveries.member)
    .having(gte(count(), waitingMessages))
    .all()
    .find(({ member }) => recipients.includes(member));
  if (!full) return;
  const text = `${full.member} has ${waitingMessages} messages waiting. Start it, or disconnect it from ${message.channel}.`;
  throw new HoldfastError("too_many_queued", text);
}
