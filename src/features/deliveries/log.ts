import { and, desc, eq, getTableColumns, isNotNull, isNull, lt, type Placeholder, sql } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import type { Page } from "../../contract/fields.ts";
import { KIB } from "../../contract/limits.ts";
import type { Delivery, DeliveryFilter } from "../../contract/webhooks.ts";
import { type AgentHost, memoize } from "../../core/index.ts";
import { type Database, isAmong } from "../../storage/database.ts";
import { randomId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { RingIndex } from "./ring-index.ts";
import { deliveries } from "./schema.ts";

const INLINE_BYTES = 64 * KIB;
const REASON_CHARS = 500;
const SOURCE_CHARS = 320;

/** All that is needed to handle a delivery again. */
export interface StoredRequest {
  key: string;
  headers: Record<string, string>;
  body: string;
}

export interface DeliveryEntry extends Pick<Delivery, "trigger" | "source" | "outcome" | "verified"> {
  reason?: string;
  runId?: string;
  replayOf?: string;
  kept?: StoredRequest;
}

type LogDeps = Pick<AgentHost, "db" | "blobs" | "discards">;
type Placeholders = Record<keyof typeof COLUMNS, Placeholder>;

const COLUMNS = getTableColumns(deliveries);
const { headers: _headers, body: _body, ...SUMMARY } = COLUMNS;
const PLACEHOLDERS = Object.fromEntries(Object.keys(COLUMNS).map((key) => [key, sql.placeholder(key)])) as Placeholders;
const blobOf = (id: string) => `deliveries/${id}`;

/** Built by the first delivery, since most agents never get one. */
const writerOf = memoize(({ db }: AgentHost) => {
  const overwritten = Object.entries(COLUMNS).filter(([, { primary }]) => !primary);
  const set = Object.fromEntries(overwritten.map(([key, { name }]) => [key, sql`excluded.${sql.identifier(name)}`]));
  const { id, position, seq, key, body } = deliveries;
  const isSpilled = and(eq(position, PLACEHOLDERS.position), isNotNull(key), isNull(body));
  return {
    ring: new RingIndex(db.select({ position, seq }).from(deliveries).all()),
    insert: db.insert(deliveries).values(PLACEHOLDERS).onConflictDoUpdate({ target: position, set }).prepare(),
    selectSpilled: db.select({ id }).from(deliveries).where(isSpilled).prepare(),
  };
});

/** The row is written before this returns its promise, which waits only for a large body to reach R2. */
export async function logDelivery(host: AgentHost, { kept, reason, runId, replayOf, source, ...entry }: DeliveryEntry) {
  const { blobs, now, discards } = host;
  const { ring, insert, selectSpilled } = writerOf(host);
  const next = ring.take(entry.verified && entry.outcome !== "duplicate" ? "verified" : "noise", now());
  if (!next) return;

  const displaced = selectSpilled.get({ position: next.position });
  if (displaced) discards.add({ keys: [blobs.keyOf(blobOf(displaced.id))] });
  const id = randomId();
  const spills = kept !== undefined && Buffer.byteLength(kept.body) > INLINE_BYTES;
  insert.run({
    ...next,
    ...entry,
    id,
    source: source.slice(0, SOURCE_CHARS),
    reason: reason?.slice(0, REASON_CHARS) ?? null,
    runId: runId ?? null,
    replayOf: replayOf ?? null,
    receivedAt: now(),
    key: kept?.key ?? null,
    headers: kept?.headers ?? {},
    body: spills ? null : (kept?.body ?? null),
  });
  if (spills) await spill(host, id, kept.body);
}

export function listDeliveries(
  db: Database,
  { limit, cursor, trigger, source, outcome }: DeliveryFilter,
): Page<Delivery> {
  const before = readCursor(cursor, z.int());
  const rows = db
    .select(SUMMARY)
    .from(deliveries)
    .where(
      and(
        before === undefined ? undefined : lt(deliveries.seq, before),
        trigger && eq(deliveries.trigger, trigger),
        source === undefined ? undefined : eq(deliveries.source, source),
        outcome && eq(deliveries.outcome, outcome),
      ),
    )
    .orderBy(desc(deliveries.seq))
    .limit(limit + 1)
    .all();
  return toPage(rows, limit, { position: ({ seq }) => seq, item: viewOf });
}

export async function readDelivery({ db, blobs }: LogDeps, id: string) {
  const row = db.select().from(deliveries).where(eq(deliveries.id, id)).get();
  if (!row) throw new HoldfastError("not_found", "No recent delivery has that id. The `deliveries` route lists them.");
  const { key, headers } = row;
  if (key === null) return { delivery: viewOf(row), kept: undefined };
  const body = row.body ?? (await blobs.get(blobOf(id)).then((bytes) => bytes && Buffer.from(bytes).toString()));
  return { delivery: viewOf(row), kept: body === null ? undefined : { key, headers, body } };
}

/** Erases the headers and bodies, but keeps the log entries. */
export function eraseDeliveriesOfRuns({ db, blobs, discards }: LogDeps, ids: string[]): void {
  const erased = db
    .update(deliveries)
    .set({ key: null, headers: {}, body: null })
    .where(isAmong(deliveries.runId, ids))
    .returning({ id: deliveries.id })
    .all();
  const keys = erased.map(({ id }) => blobs.keyOf(blobOf(id)));
  if (keys.length > 0) discards.add({ keys });
}

/** The run is stored already, so a failure here costs only the replay. */
async function spill({ db, blobs, discards }: LogDeps, id: string, body: string): Promise<void> {
  await blobs.put(blobOf(id), body).catch((error: unknown) => {
    console.error({ event: "delivery.not_kept", delivery: id, error: messageOf(error) });
  });
  // The row may have been overwritten or erased in the meantime.
  const row = db.select({ id: deliveries.id }).from(deliveries).where(eq(deliveries.id, id)).get();
  if (!row) discards.add({ keys: [blobs.keyOf(blobOf(id))] });
}

function viewOf(row: Omit<typeof deliveries.$inferSelect, "headers" | "body">): Delivery {
  const { id, trigger, source, outcome, reason, verified } = row;
  return {
    id,
    trigger,
    source,
    outcome,
    reason,
    run_id: row.runId,
    verified,
    replayable: row.key !== null,
    replay_of: row.replayOf,
    received_at: isoTime(row.receivedAt),
  };
}
