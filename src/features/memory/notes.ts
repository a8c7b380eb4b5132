import { and, count, eq, gte, isNotNull, isNull, lt, not, type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { INDEX_PATH, mentionedPaths } from "../../config/index-format.ts";
import { privatePath } from "../../config/paths.ts";
import { memoryBlocks, tokensOf } from "../../config/prompt.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page } from "../../contract/fields.ts";
import { DAY_MS } from "../../contract/limits.ts";
import type {
  NoteEntry,
  NoteFilter,
  NoteQuery,
  NoteRequest,
  NoteStats,
  NoteStatsQuery,
  NoteStatus,
  NoteType,
} from "../../contract/memory.ts";
import {
  type AgentHost,
  checkWritable,
  commits,
  files,
  isCurrent,
  LATEST_FIRST,
  notes,
  ownedBy,
  planCapture,
  sessionOwner,
  toChanges,
} from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { readCursor, toPage } from "../../storage/paging.ts";

const RECENT_DAYS = 7;

const Position = z.tuple([z.string(), z.int(), z.string()]);

export function statusOf({ live, supersededBy, expiresAt }: typeof notes.$inferSelect, today: string): NoteStatus {
  if (!live) return supersededBy === null ? "archived" : "superseded";
  return (expiresAt ?? today) < today ? "expired" : "live";
}

const ownerOf = (agent: string, session: string | undefined) =>
  session === undefined ? null : sessionOwner(agent, session);

/** `index` is null where the index is generated from the notes, and so lists them all. */
function filtersOf(today: string, staleDays: number, index: string | null): Record<NoteFilter, SQL | undefined> {
  const daysAgo = (days: number) => new Date(Date.parse(today) - days * DAY_MS).toISOString().slice(0, 10);
  // A note without `last_seen` uses the date of its commit.
  const written = sql`(select date(${commits.createdAt} / 1000, 'unixepoch') from ${commits} where ${commits.seq} = ${notes.commitSeq})`;
  const seen = sql`coalesce(nullif(${notes.lastSeen}, ''), ${written})`;
  const mentioned = [...new Set(mentionedPaths(index ?? ""))];
  const live = isCurrent(today);
  return {
    live,
    superseded: isNotNull(notes.supersededBy),
    archived: and(eq(notes.live, false), isNull(notes.supersededBy)),
    expired: and(eq(notes.live, true), lt(notes.expiresAt, today)),
    pinned: and(live, eq(notes.pinned, true)),
    recent: and(live, gte(seen, daysAgo(RECENT_DAYS))),
    stale: and(live, eq(notes.pinned, false), lt(seen, daysAgo(staleDays))),
    orphaned: index === null ? sql`false` : and(live, not(isAmong(notes.path, mentioned))),
  };
}

export async function listNotes(host: AgentHost, query: NoteQuery): Promise<Page<NoteEntry>> {
  const { type, filter, stale_days, session, limit, cursor } = query;
  const today = await host.today();
  const index = filter === "orphaned" && session === undefined ? await host.files.readText(INDEX_PATH) : null;
  const last = readCursor(cursor, Position);
  const rows = host.db
    .select({ note: notes, size: files.size })
    .from(notes)
    .innerJoin(files, eq(files.path, notes.path))
    .where(
      and(
        ownedBy(ownerOf(host.agent, session)),
        type && eq(notes.type, type),
        filter && filtersOf(today, stale_days, index)[filter],
        last && sql`(${notes.lastSeen}, ${notes.commitSeq}, ${notes.path}) < (${last[0]}, ${last[1]}, ${last[2]})`,
      ),
    )
    .orderBy(...LATEST_FIRST)
    .limit(limit + 1)
    .all();
  return toPage(rows, limit, {
    position: ({ note }) => [note.lastSeen, note.commitSeq, note.path],
    item: ({ note, size }) => ({
      path: note.path,
      name: note.name,
      description: note.description,
      type: note.type,
      confidence: note.confidence,
      status: statusOf(note, today),
      pinned: note.pinned,
      last_seen: note.lastSeen || null,
      expires_at: note.expiresAt,
      superseded_by: note.supersededBy,
      size,
    }),
  });
}

export async function countNotes(host: AgentHost, { stale_days, session }: NoteStatsQuery): Promise<NoteStats> {
  const { db } = host;
  const today = await host.today();
  const owner = ownerOf(host.agent, session);
  const filters = filtersOf(today, stale_days, owner === null ? await host.files.readText(INDEX_PATH) : null);
  const countWhere = (condition?: SQL) =>
    db
      .select({ total: count() })
      .from(notes)
      .where(and(ownedBy(owner), condition))
      .get()?.total ?? 0;
  const ofType = (type: NoteType) => countWhere(eq(notes.type, type));
  const size = db
    .select({ bytes: sql<number>`total(${files.size})` })
    .from(notes)
    .innerJoin(files, eq(files.path, notes.path))
    .where(ownedBy(owner))
    .get();
  const budget = host.files.spec.memory_tokens;
  const blocks = memoryBlocks(host.files.memory(today, owner === null ? [] : [owner]), budget);
  return {
    total: countWhere(),
    bytes: size?.bytes ?? 0,
    by_type: {
      user: ofType("user"),
      feedback: ofType("feedback"),
      project: ofType("project"),
      decision: ofType("decision"),
      reference: ofType("reference"),
    },
    by_filter: {
      live: countWhere(filters.live),
      superseded: countWhere(filters.superseded),
      archived: countWhere(filters.archived),
      expired: countWhere(filters.expired),
      pinned: countWhere(filters.pinned),
      recent: countWhere(filters.recent),
      stale: countWhere(filters.stale),
      orphaned: countWhere(filters.orphaned),
    },
    prompt: { tokens: tokensOf(blocks.join("")), budget_tokens: budget },
  };
}

/** Captures a note for an API caller. It may write only where the agent may. */
export async function writeNote(
  host: AgentHost,
  { session, ...capture }: NoteRequest,
  author: string,
): Promise<CommitReply & { path: string }> {
  const { files, sessions } = host;
  if (session !== undefined && files.spec.memory !== "per_session") {
    const message = "session: this agent's sessions share their notes. Leave it out, or set `memory: per_session`.";
    throw new HoldfastError("invalid_request", message);
  }
  const today = await host.today();
  const owner = ownerOf(host.agent, session);
  const folder = files.view(owner === null ? [] : [owner]);
  let path = "";
  const edit = async () => {
    const plan = await planCapture(capture, {
      today,
      read: (file) => folder.readText(file),
      listed: () => folder.notes(),
    });
    for (const file of Object.keys(plan.writes)) checkWritable(file, files);
    path = plan.path;
    return toChanges(plan.writes);
  };
  // The note may come before the session's first run, and only a session that exists can be deleted.
  const also = () => {
    if (session !== undefined && !sessions.find(session)) sessions.save(session, { settings: {} });
  };
  const reply = await folder.commit(edit, { author, message: `Capture ${capture.name}`, also });
  return { ...reply, path: privatePath(owner, path), changed: reply.changed.map((file) => privatePath(owner, file)) };
}
