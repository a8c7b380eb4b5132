import * as z from "zod";
import { CommitReply } from "./agents.ts";
import type { Endpoints } from "./endpoint.ts";
import { PageQuery, pageOf, SessionName, Time } from "./fields.ts";

export const NoteType = z.enum(["user", "feedback", "project", "decision", "reference"]);
export type NoteType = z.infer<typeof NoteType>;

export const Confidence = z.enum(["high", "medium", "low"]);
export type Confidence = z.infer<typeof Confidence>;

const Label = z.string().trim().min(1);
const NoteFile = z.string().max(300).nullish();

export const Capture = z.strictObject({
  type: NoteType.describe(
    "user: who they are; feedback: how they want you to work; project: work under way; " +
      "decision: something settled; reference: where to find things",
  ),
  name: Label.max(80).describe("A short title, which also names the file"),
  description: Label.max(200).describe("One line for the index, saying when the note is worth reading"),
  confidence: Confidence,
  sources: z.array(Label.max(300)).min(1).max(20).describe("Where you learnt this, such as a conversation or a file"),
  body: Label.max(32_000).describe("The note, in Markdown"),
  supersedes: NoteFile.describe("The file name of a note that this one replaces"),
  merge_into: NoteFile.describe("The file name of a note to add this to, in place of making a new one"),
  expires_at: z.iso.date().nullish().describe("The last day on which it is true"),
  pinned: z.boolean().optional().describe("True to have it in every prompt; use sparingly"),
  tags: z.array(Label.max(60)).max(20).optional(),
});
export type Capture = z.infer<typeof Capture>;

export const NoteStatus = z.enum(["live", "superseded", "archived", "expired"]);
export type NoteStatus = z.infer<typeof NoteStatus>;

export const NoteEntry = z
  .object({
    path: z.string(),
    name: z.string(),
    description: z.string(),
    type: NoteType,
    confidence: Confidence,
    status: NoteStatus.describe("Only a live note can be in the prompt"),
    pinned: z.boolean(),
    last_seen: z.string().nullable(),
    expires_at: z.string().nullable(),
    superseded_by: z.string().nullable(),
    size: z.int(),
  })
  .meta({ id: "Note" });
export type NoteEntry = z.infer<typeof NoteEntry>;

export const NoteFilter = z.enum([...NoteStatus.options, "pinned", "recent", "stale", "orphaned"]);
export type NoteFilter = z.infer<typeof NoteFilter>;

const ForSession = SessionName.optional();
const StaleDays = z.coerce.number().int().min(1).max(36_500).default(90).describe("Days unseen until a note is stale");

export const NoteQuery = PageQuery.extend({
  type: NoteType.optional(),
  filter: NoteFilter.optional(),
  stale_days: StaleDays,
  session: ForSession.describe("That session's private notes, instead of the shared ones"),
});
export type NoteQuery = z.infer<typeof NoteQuery>;

export const NoteStatsQuery = NoteQuery.pick({ stale_days: true, session: true });
export type NoteStatsQuery = z.infer<typeof NoteStatsQuery>;

export const NoteStats = z
  .object({
    total: z.int(),
    bytes: z.int(),
    by_type: z.record(NoteType, z.int()),
    by_filter: z.record(NoteFilter, z.int()),
    prompt: z.object({
      tokens: z.int().describe("Estimated current use"),
      budget_tokens: z.int(),
    }),
  })
  .meta({ id: "NoteStats" });
export type NoteStats = z.infer<typeof NoteStats>;

export const NoteRequest = Capture.extend({
  session: ForSession.describe("Under `memory: per_session`, the session that owns the note"),
});
export type NoteRequest = z.infer<typeof NoteRequest>;

export const SearchArea = z.enum(["memory", "documents", "sessions"]);
export type SearchArea = z.infer<typeof SearchArea>;

export const SearchQuery = z.strictObject({
  q: z.string().default("").describe("Plain words, never query syntax"),
  in: SearchArea.optional().describe("By default, all three"),
  session: ForSession.describe("Returns only what a run in that session could find"),
  limit: PageQuery.shape.limit.unwrap().default(20),
  cursor: PageQuery.shape.cursor,
});
export type SearchQuery = z.infer<typeof SearchQuery>;

export const SearchHit = z
  .object({
    in: SearchArea,
    path: z.string().optional(),
    status: NoteStatus.optional().describe("Set for notes"),
    source: z.string().optional().describe("The document that the passage is from"),
    page: z.int().optional().describe("The page or slide number"),
    time: z.string().optional().describe("The timestamp, for subtitles"),
    run_id: z.string().optional(),
    session: z.string().optional(),
    created_at: Time.describe("When the file was written or the run ended"),
    snippet: z.string(),
    score: z.number().describe("BM25; higher is better"),
  })
  .meta({ id: "SearchHit" });
export type SearchHit = z.infer<typeof SearchHit>;

export const VersionDiff = z
  .object({
    path: z.string(),
    from: z.string().nullable().describe("The version that it is compared with; null if it is the file's first"),
    to: z.string(),
    diff: z.string().nullable().describe("In the unified format; null if either side is not text or is over 1 MiB"),
  })
  .meta({ id: "VersionDiff" });
export type VersionDiff = z.infer<typeof VersionDiff>;

/** Replaces redacted text. */
export const REDACTED = "[REDACTED]";

export const UndoRequest = z.strictObject({
  dry_run: z.boolean().optional(),
  force: z.boolean().optional().describe("Also discard later changes that conflict"),
});
export type UndoRequest = z.infer<typeof UndoRequest>;

export const Undone = z
  .object({
    commits: z
      .array(
        CommitReply.pick({ id: true, changed: true }).extend({
          agent: z.string(),
          kept: z.array(z.string()).describe("Files that `force` skipped because their earlier text is redacted"),
        }),
      )
      .describe("One for each agent with something to undo"),
    already_undone: z
      .boolean()
      .describe("True if an earlier undo already reverted all of the run's writes, so this one changed nothing"),
  })
  .meta({ id: "Undone" });
export type Undone = z.infer<typeof Undone>;

export const memoryEndpoints = {
  "GET /v1/agents/{agent}/notes": {
    summary: "List notes, most recently seen first",
    scopes: ["read"],
    query: NoteQuery,
    reply: pageOf(NoteEntry),
  },
  "GET /v1/agents/{agent}/notes/stats": {
    summary: "Count notes, and the tokens that memory uses in the prompt",
    scopes: ["read"],
    query: NoteStatsQuery,
    reply: NoteStats,
  },
  "POST /v1/agents/{agent}/notes": {
    summary: "Write a note, under the rules that the agent's own captures follow",
    scopes: ["write"],
    body: NoteRequest,
    reply: CommitReply.extend({ path: z.string() }),
    statuses: [201],
  },
  "GET /v1/agents/{agent}/search": {
    summary: "Search notes, documents and past runs, best first",
    scopes: ["read"],
    query: SearchQuery,
    reply: pageOf(SearchHit),
  },
  "GET /v1/agents/{agent}/versions/{id}/diff": {
    summary: "Compare a version with the one before it, or with another",
    scopes: ["read"],
    query: z.strictObject({ from: z.string().max(100).optional() }),
    reply: VersionDiff,
  },
  "POST /v1/agents/{agent}/versions/{id}/redact": {
    summary: "Permanently erase an earlier version's content",
    scopes: ["write"],
    reply: z.object({
      redacted: z
        .array(z.string())
        .describe("This version, the file's identical past versions, and index versions that list it"),
    }),
  },
  "POST /v1/runs/{id}/undo": {
    summary: "Undo the file writes of a run and its descendants, keeping later changes",
    scopes: ["write"],
    body: UndoRequest,
    reply: Undone,
  },
} as const satisfies Endpoints;
