import { eq } from "drizzle-orm";
import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { splitPrivate } from "../../config/paths.ts";
import type { Page } from "../../contract/fields.ts";
import { SearchArea, type SearchHit, type SearchQuery } from "../../contract/memory.ts";
import {
  type AgentHost,
  defineTool,
  isReadRestricted,
  notes,
  type SearchResult,
  type SearchScope,
} from "../../core/index.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { statusOf } from "./notes.ts";
import { indexPastRuns } from "./past-runs.ts";

/** Extra hits to fetch, to replace those that the reader may not see. */
const EXTRA_HITS = 50;

interface Search {
  query: string;
  area: SearchArea | undefined;
  reader: SearchScope | undefined;
  limit: number;
}

/** A private reader finds no run of another session, not even one from before the agent kept sessions apart. */
function readerOf({ search_sessions }: AgentSpec, owners: readonly string[], session: string | null): SearchScope {
  return { owners, session, allSessions: search_sessions === "all" && owners.length === 0 };
}

/** Call `indexPastRuns` first if runs are to be found. */
function findHits({ files }: Pick<AgentHost, "files">, { query, area, reader, limit }: Search): SearchResult[] {
  const found = files.index.find(query, { area, reader, limit: limit + (reader ? EXTRA_HITS : 0) });
  if (!reader) return found;
  // A private copy of a file hides the shared one.
  const isTopmost = ({ item }: SearchResult) =>
    files.tree.topmost(splitPrivate(item).path, reader.owners)?.path === item;
  return found.filter((hit) => hit.area === "sessions" || isTopmost(hit));
}

function hitOf({ db }: Pick<AgentHost, "db">, found: SearchResult, today: string): SearchHit {
  const { area, item, session, source, page, time, at, score } = found;
  const common = { in: area, created_at: isoTime(at), snippet: found.snippet(), score };
  if (area === "sessions") return { run_id: item, session: session ?? undefined, ...common };
  const note = db.select().from(notes).where(eq(notes.path, item)).get();
  return {
    path: item,
    status: note && statusOf(note, today),
    source: source ?? undefined,
    page: page ?? undefined,
    time: time ?? undefined,
    ...common,
  };
}

const catchUp = (host: AgentHost, area: SearchArea | undefined) =>
  (area ?? "sessions") === "sessions" ? indexPastRuns(host) : undefined;

export async function search(
  host: AgentHost,
  { q, in: area, session, limit, cursor }: SearchQuery,
): Promise<Page<SearchHit>> {
  const skipped = readCursor(cursor, z.int().min(0)) ?? 0;
  const today = await host.today();
  await catchUp(host, area);
  const reader =
    session === undefined ? undefined : readerOf(host.files.spec, host.filesOfSession(session).owners, session);
  const found = findHits(host, { query: q, area, reader, limit: skipped + limit + 1 }).slice(skipped);
  return toPage(found, limit, { position: () => skipped + limit, item: (hit) => hitOf(host, hit, today) });
}

export const searchMemory = defineTool({
  name: "search_memory",
  description:
    "Searches your notes, wiki, journal, documents and past conversations, most of which are not in this prompt. " +
    "It matches words, not meanings: try other words if it finds nothing.",
  risk: "read_only",
  writes: "nothing",
  offered: "byDefault",
  input: z.strictObject({
    query: z.string().describe("A few plain words"),
    in: SearchArea.optional().describe("Only there"),
    limit: z.int().min(1).max(25).default(8),
  }),
  async run({ query, in: area, limit }, context, host) {
    await catchUp(host, area);
    const reader = readerOf(context.spec, context.files.owners, host.runs.get(context.runId)?.record.session ?? null);
    const hits = findHits(host, { query, area, reader, limit })
      .filter((hit) => hit.area === "sessions" || !isReadRestricted(splitPrivate(hit.item).path, context))
      .slice(0, limit)
      .map((hit) => hitOf(host, hit, context.today()));
    return hits.map((hit) => `${labelOf(hit)}\n${hit.snippet}`).join("\n\n") || "[Nothing matches.]";
  },
});

function labelOf({ path, status = "live", source, page, time, created_at }: SearchHit): string {
  if (path === undefined) return `A conversation on ${created_at.slice(0, 10)} (asked → answered)`;
  const remarks = [source, page === undefined ? "" : `page ${page}`, time, status === "live" ? "" : status];
  const suffix = remarks.filter(Boolean).join(", ");
  return splitPrivate(path).path + (suffix && ` (${suffix})`);
}
