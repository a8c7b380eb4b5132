import { count, gte } from "drizzle-orm";
import { type Failure, HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { TEAM_LIMITS } from "../../contract/limits.ts";
import type { ChannelMessage } from "../../contract/teams.ts";
import { derivedId, randomId } from "../../storage/ids.ts";
import type { Seat } from "./chain.ts";
import { meetChain, startsNothing, stopChain, tooManyHops } from "./chains.ts";
import { limitsOf, type TeamDeps, topologyOf } from "./deps.ts";
import { audienceOf, findMessage, logMessage, noSuchChannel, viewOfMessage } from "./log.ts";
import type { Letter, RunReport, Ticket } from "./messages.ts";
import { deliveries } from "./object-schema.ts";
import { channelsOf, sendEdgesOf } from "./topology.ts";
import { throughWire } from "./wires.ts";

// The four ways into a channel: a post from outside, `send_channel`, a wire and a link.

export type Seated = Ticket & { seat: Seat };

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
  const letter: Letter = { id, channel, kind: "post", sender: null, fromTeam: null, chain, content };
  checkRoom(deps, letter);
  return deps.db.transaction(() => {
    meetChain(deps, chain, channel, channel);
    return viewOfMessage(logMessage(deps, letter));
  });
}

/** `key` names the tool call. */
export function send(deps: TeamDeps, from: Seated, message: { channel: string; content: string; key: string }): void {
  const { channel, content } = message;
  const id = derivedId(message.key);
  if (findMessage(deps, id, channel)) return;
  const edges = sendEdgesOf(topologyOf(deps), from.seat.member);
  if (!edges.includes(channel)) {
    const others = edges.length > 0 ? `You can send to: ${edges.join(", ")}.` : "You can send to no channel.";
    throw new HoldfastError("denied", `In team ${deps.team} you have no send edge to ${channel}. ${others}`);
  }
  const letter = letterFrom(from, { id, channel, content, kind: "send" });
  checkRoom(deps, letter);
  const stop = deps.db.transaction(() => passOn(deps, from, letter));
  if (stop) throw new HoldfastError(stop.code, `The message was not sent. ${stop.message}`);
}

/** Call it in a transaction. */
export function followWires(deps: TeamDeps, from: RunReport & Seated): void {
  const { answer, seat, run } = from;
  if (!answer) return;
  for (const wire of ownValue(topologyOf(deps).members, seat.member)?.output_wiring ?? []) {
    const content = throughWire(wire, { ...answer, member: seat.member });
    const id = derivedId(`${run}/wire/${wire.to}`);
    if (content !== undefined) passOn(deps, from, letterFrom(from, { id, channel: wire.to, content, kind: "wire" }));
  }
}

/** Call it in a transaction. A message that was on its way when the teams parted is not taken. */
export function takeCrossing(deps: TeamDeps, letter: Letter, from: string): void {
  const { channel, chain } = letter;
  if (!ownValue(topologyOf(deps).channels, channel)?.links?.includes(from)) return;
  if (!startsNothing(meetChain(deps, chain, from, channel))) logMessage(deps, letter, from);
}

function letterFrom({ run, seat, chain }: Seated, part: Pick<Letter, "id" | "channel" | "content" | "kind">): Letter {
  const { id, team, limits, hop } = chain;
  return { ...part, sender: seat.member, fromTeam: null, chain: { id, team, limits, hop: hop + 1, cause: run } };
}

/** Logs a member's message, or gives the reason why its chain has stopped. */
function passOn(deps: TeamDeps, { run, trigger }: Ticket, letter: Letter): Failure | undefined {
  const chain = meetChain(deps, letter.chain, trigger, letter.channel);
  const stop = chain.stop ?? tooManyHops(letter.chain);
  if (stop) stopChain(deps, chain, stop, { run, channel: letter.channel });
  else logMessage(deps, letter);
  return stop;
}

/** A wire or a link has nobody to refuse, so its message is always taken. */
function checkRoom(deps: TeamDeps, letter: Letter): void {
  const { waitingMessages } = TEAM_LIMITS;
  const audience = audienceOf(deps, letter);
  const full = deps.db
    .select({ member: deliveries.member })
    .from(deliveries)
    .groupBy(deliveries.member)
    .having(gte(count(), waitingMessages))
    .all()
    .find(({ member }) => audience.includes(member));
  if (!full) return;
  const message = `${full.member} has ${waitingMessages} messages waiting. Start it, or disconnect it from ${letter.channel}.`;
  throw new HoldfastError("too_many_queued", message);
}
