import { and, asc, between, desc, eq, getTableColumns, isNotNull, lt, or, sql } from "drizzle-orm";
import * as z from "zod";
import { privatePath } from "../../../config/paths.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import type { Page } from "../../../contract/fields.ts";
import { LIMITS, MIB } from "../../../contract/limits.ts";
import { REDACTED } from "../../../contract/memory.ts";
import type { ChangeStatus, ProposalQuery, ProposalSummary } from "../../../contract/proposals.ts";
import { type Clock, type Database, isAmong } from "../../../storage/database.ts";
import { derivedId, ownedId, ownerOf, sha256 } from "../../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../../storage/paging.ts";
import { toChanges } from "../changes.ts";
import type { FileStore } from "../file-store.ts";
import {
  type Change,
  type FileSnapshot,
  type ProposalRow,
  type ProposedFileRow,
  proposals,
  proposedChanges,
  proposedFiles,
} from "./schema.ts";

export type ProposalHeader = Pick<ProposalRow, "id" | "kind" | "title" | "author"> & {
  report?: string;
  runId?: string;
};

export interface NewChange {
  summary: string;
  sources: string[];
  /** Each path's new text, or null to delete it. */
  files: Record<string, string | null>;
  /** The versions that the new texts are based on. A path that is not listed is based on its current version. */
  bases?: ReadonlyMap<string, FileSnapshot | null>;
}

/** A run makes at most one proposal, and derives its id so that it finds it again after resuming. */
export const proposalIdOf = (runId: string): string => ownedId(ownerOf(runId), derivedId(`proposal/${runId}`));

/** A proposal's status is the first of these that any of its changes has. */
const PRECEDENCE: ChangeStatus[] = ["pending", "applied", "undone"];

/** An agent's commits that are not yet applied. Every method is synchronous, so it can join a caller's transaction. */
export class Proposals {
  readonly files: FileStore;
  readonly #db: Database;
  readonly #now: Clock;

  constructor({ db, files, now }: { db: Database; files: FileStore; now: Clock }) {
    this.files = files;
    this.#db = db;
    this.#now = now;
  }

  find(id: string): ProposalRow | undefined {
    return this.#db.select().from(proposals).where(eq(proposals.id, id)).get();
  }

  get(id: string): ProposalRow {
    const proposal = this.find(id);
    if (proposal) return proposal;
    throw new HoldfastError(
      "not_found",
      "There is no proposal with that id. The agent's `proposals` route lists them.",
    );
  }

  changes(id: string): Change[] {
    const files = this.#db.select().from(proposedFiles).where(eq(proposedFiles.proposal, id)).all();
    const byChange = Map.groupBy(files, ({ change }) => change);
    return this.#changeRows(id).map((change) => ({ ...change, files: byChange.get(change.number) ?? [] }));
  }

  file(id: string, path: string): ProposedFileRow | undefined {
    return this.#db.select().from(proposedFiles).where(fileKey(id, path)).get();
  }

  snapshot(path: string): FileSnapshot | null {
    const file = this.files.tree.file(path);
    return file ? { versionId: file.versionId, sha256: file.sha256 } : null;
  }

  summary(id: string): ProposalSummary {
    return this.#summaryOf(this.get(id));
  }

  list({ status, run_id, limit, cursor }: ProposalQuery): Page<ProposalSummary> {
    const { report: _, ...columns } = getTableColumns(proposals);
    const before = readCursor(cursor, z.int()) ?? Number.MAX_SAFE_INTEGER;
    const ofRun = run_id ? eq(proposals.runId, run_id) : undefined;
    const matching = and(lt(proposals.seq, before), status && eq(proposals.status, status), ofRun);
    const rows = this.#db
      .select(columns)
      .from(proposals)
      .where(matching)
      .orderBy(desc(proposals.seq))
      .limit(limit + 1)
      .all();
    return toPage(rows, limit, { position: ({ seq }) => seq, item: (row) => this.#summaryOf(row) });
  }

  /** Creates a complete proposal. Does nothing if its id exists. */
  propose(header: ProposalHeader, changes: NewChange[]): void {
    if (this.find(header.id)) return;
    this.#db.transaction(() => {
      for (const change of changes) this.stage(header, change);
      this.release(header.id);
    });
  }

  /** Adds a change to a held proposal, which is created if needed. Changes that share a file are merged. */
  stage({ report = "", ...header }: ProposalHeader, { summary, sources, files, bases }: NewChange): void {
    const { id } = header;
    const texts = toChanges(files);
    this.#db.transaction(() => {
      const fresh = { ...header, report, status: "held" as const, indexes: {}, createdAt: this.#now() };
      if (!this.find(id)) this.#db.insert(proposals).values(fresh).run();
      else if (this.get(id).status !== "held")
        throw new HoldfastError("already_decided", "This proposal is closed, and takes no more changes.");

      const change = this.#mergeChange(id, { summary, sources }, [...texts.keys()]);
      for (const [path, bytes] of texts) {
        const content = { change, sha256: bytes && sha256(bytes), size: bytes?.length ?? 0, text: files[path] };
        if (content.size > LIMITS.proposedFileBytes)
          throw new HoldfastError("too_large", `${path} is over ${LIMITS.proposedFileBytes / MIB} MiB. Commit it.`);
        const base = bases?.has(path) ? bases.get(path) : this.snapshot(path);
        this.#db
          .insert(proposedFiles)
          .values({ proposal: id, path, base, ...content })
          .onConflictDoUpdate({ target: [proposedFiles.proposal, proposedFiles.path], set: content })
          .run();
      }
      this.#checkSize(id);
    });
  }

  /** Opens a held proposal for a decision. Does nothing if there is none. */
  release(id: string): void {
    const statuses = new Set(this.#changeRows(id).map(({ status }) => status));
    this.update(id, { status: PRECEDENCE.find((status) => statuses.has(status)) ?? "discarded" });
  }

  /** Erases the text of these changes, or of all that are not applied. Harmless if there is no such proposal. */
  discard(id: string, changes = this.changes(id).filter(({ status }) => status !== "applied")): void {
    this.#db.transaction(() => {
      for (const { path } of changes.flatMap(({ files }) => files))
        this.updateFile(id, path, { text: null, versionId: null });
      this.setStatus(id, changes, "discarded");
    });
  }

  /** For a proposal whose source was erased. Its report, summaries and file names can quote that source too. */
  eraseUnapplied(id: string): void {
    if (!this.find(id)) return;
    for (const { number } of this.#changeRows(id).filter(({ status }) => status !== "applied")) {
      this.#db.delete(proposedChanges).where(changeKey(id, number)).run();
      this.#db.delete(proposedFiles).where(filesOfChange(id, number)).run();
    }
    this.update(id, { report: "" });
    this.release(id);
  }

  setStatus(id: string, changes: Change[], status: ChangeStatus): void {
    for (const { number } of changes)
      this.#db.update(proposedChanges).set({ status }).where(changeKey(id, number)).run();
    this.release(id);
  }

  update(id: string, fields: Partial<Pick<ProposalRow, "status" | "indexes" | "report">>): void {
    this.#db.update(proposals).set(fields).where(eq(proposals.id, id)).run();
  }

  updateFile(id: string, path: string, fields: Pick<ProposedFileRow, "text" | "versionId">): void {
    this.#db.update(proposedFiles).set(fields).where(fileKey(id, path)).run();
  }

  /**
   * A change that was made from a version holds much of its text, so it is discarded when that version is redacted.
   * Its summary and the report describe that text, as do those of the change that wrote the version.
   */
  redact(versionIds: string[]): void {
    const { proposal, change, base, versionId, text } = proposedFiles;
    const affected = this.#db
      .selectDistinct({ id: proposal, number: change, isUnapplied: isNotNull(text).mapWith(Boolean) })
      .from(proposedFiles)
      .where(or(isAmong(sql`${base} ->> 'versionId'`, versionIds), isAmong(versionId, versionIds)))
      .all();
    for (const { id, number, isUnapplied } of affected) {
      const wasHeld = this.get(id).status === "held";
      const redacted = this.changes(id).filter((other) => other.number === number);
      if (isUnapplied) this.discard(id, redacted);
      this.#db.update(proposedChanges).set({ summary: REDACTED, sources: [] }).where(changeKey(id, number)).run();
      this.update(id, { report: REDACTED, ...(wasHeld && { status: "held" }) });
    }
  }

  /** Marks the changes that a run proposed as undone, except those with a file in `kept`. */
  markUndone(runId: string, kept: string[]): void {
    const id = proposalIdOf(runId);
    const applied = this.changes(id).filter(({ status }) => status === "applied");
    const undone = applied.filter(({ files }) => !files.some(({ path }) => kept.includes(path)));
    if (undone.length === 0) return;
    this.setStatus(id, undone, "undone");
    this.update(id, { indexes: {} });
  }

  /** Erases the proposals that write an owner's private files. */
  erasePrivate(owner: string): void {
    const isOwned = between(proposedFiles.path, privatePath(owner, ""), privatePath(owner, "\u{10FFFF}"));
    const owned = this.#db.selectDistinct({ id: proposedFiles.proposal }).from(proposedFiles).where(isOwned).all();
    for (const { id } of owned) {
      this.#db.delete(proposals).where(eq(proposals.id, id)).run();
      for (const table of [proposedChanges, proposedFiles]) this.#db.delete(table).where(eq(table.proposal, id)).run();
    }
  }

  erase(): void {
    for (const table of [proposals, proposedChanges, proposedFiles]) this.#db.delete(table).run();
  }

  #changeRows(id: string) {
    const ofProposal = eq(proposedChanges.proposal, id);
    return this.#db.select().from(proposedChanges).where(ofProposal).orderBy(asc(proposedChanges.number)).all();
  }

  /** Merges a new change with every earlier one that has any of these paths, and returns its number. */
  #mergeChange(id: string, added: Pick<NewChange, "summary" | "sources">, paths: string[]): number {
    const rows = this.#changeRows(id);
    const touched = new Set(paths.map((path) => this.file(id, path)?.change));
    const absorbed = rows.filter(({ number }) => touched.has(number));
    const number = absorbed[0]?.number ?? (rows.at(-1)?.number ?? 0) + 1;
    for (const old of absorbed) {
      this.#db.delete(proposedChanges).where(changeKey(id, old.number)).run();

      this.#db.update(proposedFiles).set({ change: number }).where(filesOfChange(id, old.number)).run();
    }
    const all = [...absorbed, added];
    const summary = [...new Set(all.flatMap((change) => change.summary.split("\n")))].join("\n");
    const sources = [...new Set(all.flatMap((change) => change.sources))];
    this.#db.insert(proposedChanges).values({ proposal: id, number, summary, sources, status: "pending" }).run();
    return number;
  }

  #checkSize(id: string): void {
    const { proposalFiles, proposalBytes } = LIMITS;
    const ofProposal = eq(proposedFiles.proposal, id);
    const sizes = this.#db.select({ size: proposedFiles.size }).from(proposedFiles).where(ofProposal).all();
    if (sizes.length <= proposalFiles && sizes.reduce((sum, { size }) => sum + size, 0) <= proposalBytes) return;
    throw new HoldfastError(
      "too_large",
      `A proposal takes at most ${proposalFiles} files and ${proposalBytes / MIB} MiB. Split it up.`,
    );
  }

  #summaryOf({ id, kind, title, status, author, runId, createdAt }: Omit<ProposalRow, "report">): ProposalSummary {
    const change_count = this.#changeRows(id).length;
    const created_at = isoTime(createdAt);
    return { id, agent: ownerOf(id), kind, title, status, author, run_id: runId, change_count, created_at };
  }
}

const fileKey = (id: string, path: string) => and(eq(proposedFiles.proposal, id), eq(proposedFiles.path, path));
const filesOfChange = (id: string, number: number) =>
  and(eq(proposedFiles.proposal, id), eq(proposedFiles.change, number));

const changeKey = (id: string, number: number) =>
  and(eq(proposedChanges.proposal, id), eq(proposedChanges.number, number));
