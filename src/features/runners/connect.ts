import { randomBytes } from "node:crypto";
import stringify from "fast-json-stable-stringify";
import { HoldfastError, HTTP_STATUS_BY_CODE } from "../../contract/errors.ts";
import { type Offer, RUNNER_LIMITS, RUNNER_PROTOCOL, type Runner, type Ticket } from "../../contract/runners.ts";
import { derivedId, ownerOf, sha256 } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { checkClaim, type Holder } from "./claims.ts";
import type { Line } from "./connection.ts";
import type { Records } from "./records.ts";

const TICKET_MS = 60_000;

/** Holdfast's end of one runner. */
export interface Station {
  records: Records;
  line: Line;
  now(): number;
  /** May be lost, since a waiting run also looks again by itself. */
  wake(agent: string, runs: string[]): void;
}

/**
 * The standard WebSocket can neither send a header nor read a refusal. So a runner first makes a plain request, which
 * can be told what is wrong with it, and opens its socket with the ticket.
 */
export async function issueTicket(station: Station, holder: Holder, { tools, heartbeat_s }: Offer): Promise<Ticket> {
  const { records, line, now } = station;
  await line.check();
  const held = records.get("claim")?.holder;
  if (held) checkClaim(holder.agents, { agents: held.agents, connected: line.isOpen });

  const ticket = randomBytes(32).toString("hex");
  const listed = tools.map((tool) => ({ ...tool, revision: derivedId(stringify(tool)) }));
  records.put("ticket", {
    hash: sha256(ticket),
    expiresAt: now() + TICKET_MS,
    claim: { holder, tools: listed, heartbeatS: heartbeat_s },
  });
  return { ticket, heartbeat_s, max_output_chars: RUNNER_LIMITS.outputChars };
}

export function connect({ records, line, now, wake }: Station, request: Request): Response {
  const given = /\bticket\.(\w+)/.exec(request.headers.get("sec-websocket-protocol") ?? "")?.[1] ?? "";
  const ticket = records.get("ticket");
  if (ticket?.hash !== sha256(given) || ticket.expiresAt < now()) {
    const error = { code: "unauthorized", message: "This ticket is unknown, used or expired. Ask for another." };
    return Response.json({ error }, { status: HTTP_STATUS_BY_CODE.unauthorized });
  }
  // Nobody has connected since the claim was checked, as that would have taken a later ticket.
  records.delete("ticket");

  const { 0: theirs, 1: ours } = new WebSocketPair();
  line.accept(ours, ticket.claim);
  const waiting = records.members("waiting");
  for (const run of waiting) records.remove("waiting", run);
  for (const [agent, runs] of Map.groupBy(waiting, ownerOf)) wake(agent, runs);
  return new Response(null, { status: 101, webSocket: theirs, headers: { "sec-websocket-protocol": RUNNER_PROTOCOL } });
}

/** Null for a runner that has never connected. */
export async function describeRunner({ records, line }: Station): Promise<Omit<Runner, "name"> | null> {
  await line.check();
  const [claim, presence] = [records.get("claim"), records.get("presence")];
  if (!claim || !presence) return null;
  return {
    connected: line.isOpen,
    since: isoTime(presence.since),
    connected_by: claim.holder.actor,
    agents: claim.holder.agents,
    used_by: records.members("users"),
    tools: claim.tools.map(({ name, description, tier }) => ({ name, description, tier })),
  };
}

export async function forgetRunner({ records, line }: Station): Promise<void> {
  await line.check();
  if (line.isOpen)
    throw new HoldfastError("conflict", "This runner is connected. Stop it, or revoke its token, first.");
  records.clear();
}
