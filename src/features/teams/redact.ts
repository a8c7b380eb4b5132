import { and, inArray, isNotNull, isNull, ne, type SQL, sql } from "drizzle-orm";
import { REDACTED } from "../../contract/memory.ts";
import { isAmong } from "../../storage/database.ts";
import { findChain } from "./chains.ts";
import { type TeamDeps, topologyOf } from "./deps.ts";
import type { Redaction } from "./messages.ts";
import { deliveries, messages } from "./object-schema.ts";

/** So that a message to another team fits a row of the outbox. */
const IDS_PER_MESSAGE = 1000;

/** Erases the text of members' messages, here and in the teams that links took them to. Call it in a transaction. */
export function redactMessages(deps: TeamDeps, redaction: Redaction): void {
  const { db } = deps;
  const matching = and(conditionOf(redaction), isNotNull(messages.sender), ne(messages.content, REDACTED));
  const found = db.select({ seq: messages.seq }).from(messages).where(matching);
  db.delete(deliveries)
    .where(and(isNull(deliveries.run), inArray(deliveries.message, found)))
    .run();
  // The rows stay, since a run that has already been given one refers to it.
  const redacted = db
    .update(messages)
    .set({ content: REDACTED })
    .where(matching)
    .returning({ id: messages.id, chain: sql<string>`${messages.chain} ->> 'id'` })
    .all();

  const teams = teamsReached(deps, new Set(redacted.map(({ chain }) => chain)));
  for (let start = 0; start < redacted.length; start += IDS_PER_MESSAGE) {
    const ids = redacted.slice(start, start + IDS_PER_MESSAGE).map(({ id }) => id);
    for (const team of teams) deps.teams.send({ kind: "redact", ids }, team);
  }
}

function conditionOf(redaction: Redaction): SQL {
  if ("ids" in redaction) return isAmong(messages.id, redaction.ids);
  const run = sql`${messages.chain} ->> 'cause'`;
  return "runs" in redaction ? isAmong(run, redaction.runs) : sql`instr(${run}, ${`${redaction.agent}.`}) = 1`;
}

/** The teams that are linked now, and those that these chains reached over a link that may be gone. */
function teamsReached(deps: TeamDeps, chains: Set<string>): Set<string> {
  const links = Object.values(topologyOf(deps).channels).flatMap(({ links = [] }) => links);
  return new Set([
    ...links.flatMap((link) => link.split("/", 1)),
    ...[...chains].flatMap((id) => findChain(deps, id)?.peers ?? []),
  ]);
}
