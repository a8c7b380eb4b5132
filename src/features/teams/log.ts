import { and, desc, eq, lt, sql } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { ownValue } from "../../contract/json.ts";
import type { ChannelMessage } from "../../contract/teams.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { unknownName } from "./check.ts";
import { type TeamDeps, topologyOf } from "./deps.ts";
import type { OutgoingMessage } from "./messages.ts";
import { deliveries, lanes, messages } from "./object-schema.ts";
import { channelsOf, listenersOf } from "./topology.ts";

/** A page of long messages ends early, so that it fits a reply. */
const PAGE_CHARS = 4_000_000;

export type MessageRow = typeof messages.$inferSelect;

export const findMessage = ({ db }: TeamDeps, id: string, channel: string): MessageRow | undefined =>
  db
    .select()
    .from(messages)
    .where(and(eq(messages.id, id), eq(messages.channel, channel)))
    .get();

export function recipientsOf(deps: TeamDeps, { channel, kind, sender, fromTeam }: OutgoingMessage): string[] {
  if (kind === "notice") return [];
  return listenersOf(topologyOf(deps), channel).filter((name) => name !== sender || fromTeam !== null);
}

/** Logs a message once, queues it for each listener and forwards it over each link. Call it in a transaction. */
export function logMessage(deps: TeamDeps, message: OutgoingMessage, cameFrom?: string): MessageRow {
  const { db, team, now } = deps;
  const { channel, chain } = message;
  const earlier = findMessage(deps, message.id, channel);
  if (earlier) return earlier;

  const logged = db
    .insert(messages)
    .values({ ...message, at: now() })
    .returning()
    .get();
  const recipients = sql`json_each(${JSON.stringify(recipientsOf(deps, message))})`;
  db.run(sql`insert into ${deliveries} (member, message, channel, chain)
    select value, ${logged.seq}, ${channel}, ${chain.id} from ${recipients}`);
  db.run(sql`insert or ignore into ${lanes} (member, due_at) select value, 0 from ${recipients}`);

  const links = message.kind === "notice" ? [] : (ownValue(topologyOf(deps).channels, channel)?.links ?? []);
  for (const link of links.filter((link) => link !== cameFrom)) {
    const [other = "", there = ""] = link.split("/");
    const forwarded = { ...message, channel: there, fromTeam: message.fromTeam ?? team };
    deps.teams.send({ kind: "crossed", letter: forwarded, from: `${team}/${channel}` }, other);
  }
  deps.announce({ event: "channel.message", channel, data: viewOfMessage(logged) });
  deps.scheduleWork();
  return logged;
}

export function noSuchChannel(deps: TeamDeps, channel: string): HoldfastError {
  return new HoldfastError(
    "not_found",
    `In ${deps.team} ${unknownName("channel", channel, channelsOf(topologyOf(deps)))}`,
  );
}

/** The log of a deleted channel can still be read. */
export function listMessages(deps: TeamDeps, channel: string, { limit, cursor }: PageQuery): Page<ChannelMessage> {
  const exists = channelsOf(topologyOf(deps)).includes(channel);
  const newest = and(eq(messages.channel, channel), lt(messages.seq, readCursor(cursor, z.int()) ?? 2 ** 53));
  const sizes = deps.db
    .select({ chars: sql<number>`length(${messages.content})` })
    .from(messages)
    .where(newest)
    .orderBy(desc(messages.seq))
    .limit(limit)
    .all();
  if (sizes.length === 0 && !exists) throw noSuchChannel(deps, channel);

  const fitting = countWithin(sizes, PAGE_CHARS);
  const rows = deps.db
    .select()
    .from(messages)
    .where(newest)
    .orderBy(desc(messages.seq))
    .limit(fitting + 1)
    .all();
  return toPage(rows, fitting, { position: ({ seq }) => seq, item: viewOfMessage });
}

/** Counts the leading items that fit in `maxChars`. Returns at least one. */
export function countWithin(sizes: { chars: number }[], maxChars: number): number {
  let total = 0;
  const fitting = sizes.filter(({ chars }) => {
    total += chars;
    return total <= maxChars;
  });
  return Math.max(1, fitting.length);
}

export const viewOfMessage = ({ chain, ...row }: MessageRow): ChannelMessage => ({
  id: row.id,
  channel: row.channel,
  kind: row.kind,
  sender: row.sender,
  from_team: row.fromTeam,
  run_id: chain.cause ?? null,
  content: row.content,
  chain_id: chain.id,
  hop: chain.hop,
  created_at: isoTime(row.at),
});
