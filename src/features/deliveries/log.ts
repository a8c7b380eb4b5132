import { and, desc, eq, getTableColumns, lt, sql } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import type { Page } from "../../contract/fields.ts";
import { KIB } from "../../contract/limits.ts";
import type { Delivery, DeliveryFilter } from "../../contract/webhooks.ts";
import type { BlobDeletion, Blobs } from "../../storage/blobs.ts";
import { type Clock, type Database, isAmong, lazily } from "../../storage/database.ts";
import { randomId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { deliveries } from "./schema.ts";
import { Slots } from "./slots.ts";

const INLINE_BYTES = 64 * KIB;
const REASON_CHARS = 500;
const SOURCE_CHARS = 320;

/** All that is needed to handle a delivery again. */
export interface Kept {
  key: string;
  headers: Record<string, string>;
  body: string;
}

export interface Entry extends Pick<Delivery, "trigger" | "source" | "outcome" | "verified"> {
  reason?: string;
  runId?: string;
  replayOf?: string;
  kept?: Kept;
}

interface Options {
  db: Database;
  blobs: Blobs;
  now: Clock;
  /** Deletes from R2, through the outbox. */
  discard(deletion: BlobDeletion): void;
}

const param = sql.placeholder;
const { headers: _headers, body: _body, ...SUMMARY } = getTableColumns(deliveries);
const blobOf = (id: string) => `deliveries/${id}`;

/** An agent's recent webhook and email deliveries, and what came of each. */
export class DeliveryLog {
  readonly #options: Options;
  #slots: Slots | undefined;

  readonly #insert = lazily(() =>
    this.#options.db
      .insert(deliveries)
      .values({
        slot: param("slot"),
        seq: param("seq"),
        id: param("id"),
        trigger: param("trigger"),
        source: param("source"),
        outcome: param("outcome"),
        reason: param("reason"),
        runId: param("runId"),
        verified: param("verified"),
        replayOf: param("replayOf"),
        receivedAt: param("receivedAt"),
        key: param("key"),
        headers: param("headers"),
        body: param("body"),
      })
      .onConflictDoUpdate({
        target: deliveries.slot,
        set: Object.fromEntries(
          Object.entries(getTableColumns(deliveries))
            .filter(([, { primary }]) => !primary)
            .map(([key, { name }]) => [key, sql`excluded.${sql.identifier(name)}`]),
        ),
      })
      .prepare(),
  );
  readonly #selectSpilled = lazily(() =>
    this.#options.db
      .select({ id: deliveries.id })
      .from(deliveries)
      .where(sql`${deliveries.slot} = ${param("slot")} and ${deliveries.key} not null and ${deliveries.body} is null`)
      .prepare(),
  );

  constructor(options: Options) {
    this.#options = options;
  }

  /** The row is written before this returns its promise, which waits only for a large body to reach R2. */
  async add({ kept, reason, runId, replayOf, source, ...entry }: Entry): Promise<void> {
    const { db, blobs, now, discard } = this.#options;
    this.#slots ??= new Slots(db.select({ slot: deliveries.slot, seq: deliveries.seq }).from(deliveries).all());
    const place = this.#slots.take(entry.verified && entry.outcome !== "duplicate" ? "genuine" : "noise", now());
    if (!place) return;

    const displaced = this.#selectSpilled().get({ slot: place.slot });
    if (displaced) discard({ keys: [blobs.keyOf(blobOf(displaced.id))] });
    const id = randomId();
    const spills = kept !== undefined && Buffer.byteLength(kept.body) > INLINE_BYTES;
    this.#insert().run({
      ...place,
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
    if (spills) await this.#spill(id, kept.body);
  }

  list({ limit, cursor, trigger, source, outcome }: DeliveryFilter): Page<Delivery> {
    const before = readCursor(cursor, z.int());
    const rows = this.#options.db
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

  async read(id: string): Promise<{ delivery: Delivery; kept: Kept | undefined }> {
    const { db, blobs } = this.#options;
    const row = db.select().from(deliveries).where(eq(deliveries.id, id)).get();
    if (!row)
      throw new HoldfastError("not_found", "No recent delivery has that id. The `deliveries` route lists them.");
    const { key, headers } = row;
    if (key === null) return { delivery: viewOf(row), kept: undefined };
    const body = row.body ?? (await blobs.get(blobOf(id)).then((bytes) => bytes && Buffer.from(bytes).toString()));
    return { delivery: viewOf(row), kept: body === null ? undefined : { key, headers, body } };
  }

  /** That they came stays in the log; what they said does not. */
  eraseRuns(ids: string[]): void {
    const { db, blobs, discard } = this.#options;
    const blanked = db
      .update(deliveries)
      .set({ key: null, headers: {}, body: null })
      .where(isAmong(deliveries.runId, ids));
    const keys = blanked
      .returning({ id: deliveries.id })
      .all()
      .map(({ id }) => blobs.keyOf(blobOf(id)));
    if (keys.length > 0) discard({ keys });
  }

  /** The bodies in R2 go with the rest of the agent's. */
  erase(): void {
    this.#options.db.delete(deliveries).run();
    this.#slots = undefined;
  }

  /** The run is stored already, so a failure here costs only the replay. */
  async #spill(id: string, body: string): Promise<void> {
    const { db, blobs, discard } = this.#options;
    const key = blobs.keyOf(blobOf(id));
    await blobs.put(blobOf(id), body).catch((error: unknown) => {
      console.error({ event: "delivery.not_kept", delivery: id, error: messageOf(error) });
    });
    // Its row may have been written over, or erased, meanwhile.
    if (!db.select({ id: deliveries.id }).from(deliveries).where(eq(deliveries.id, id)).get()) discard({ keys: [key] });
  }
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
