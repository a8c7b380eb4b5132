import { gt } from "drizzle-orm";
import pMap from "p-map";
import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import type { BackupPage } from "../../contract/backup.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import {
  agentOf,
  calls,
  countSuspended,
  fleetOf,
  formatOfLedger,
  LEDGER_FORMAT,
  type Platform,
  type RouteHandlers,
  toDollars,
  writeAudit,
} from "../../core/index.ts";
import { assertKnownFormat } from "../../storage/format.ts";
import { randomId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { BLOBS_FORMAT, deleteBlobsOf, deletePieces, readBlobs, writeBlobs } from "./blobs.ts";
import { cancelUnfinishedWork, readLedger, writeLedger } from "./ledger.ts";
import { backupMethods, type Restore, restoreMethods } from "./methods.ts";

const STORES_PER_CALL = 24;
const OPEN_CONCURRENCY = 6;

export const routes: RouteHandlers = {
  "POST /v1/backup": async (call) => {
    // Throws during a restore.
    await fleetOf(call.platform).currentSettings();
    // This release would leave out the columns that it does not know.
    assertKnownFormat("The ledger", await formatOfLedger(call.platform.ledger), LEDGER_FORMAT);
    const id = randomId();
    await writeAudit(call, "backup.started", { id });
    return { id, created_at: isoTime(Date.now()), release: manifest.version, formats: formatsOf(call.platform) };
  },

  "GET /v1/backup/stores": async ({ platform, query: { cursor, limit } }) => {
    const stores = await listStores(platform);
    const after = readCursor(cursor, z.string());
    const start = after === undefined ? 0 : stores.indexOf(after) + 1;
    if (after !== undefined && start === 0)
      throw new HoldfastError("conflict", `${after} has been deleted since the previous page. List the stores again.`);
    return toPage(stores.slice(start), limit, { position: (name) => name, item: (name) => ({ name }) });
  },

  "GET /v1/backup/pages": async ({ platform, query: { store, cursor } }) => {
    const read = () => {
      if (store === "ledger") return readLedger(platform, cursor);
      return store === "blobs" ? readBlobs(platform.bucket, cursor) : storeOf(platform, store).read(cursor);
    };
    return { store, first: cursor === undefined, tables: [], entries: [], blobs: [], ...(await read()) };
  },

  "POST /v1/restore": async ({ platform, body: { id, created_at: createdAt, release, formats } }) => {
    for (const [kind, format] of Object.entries(formats)) checkFormat(platform, kind, format, release);
    const earlier = await restoreMethods(platform).unfinished();
    if (earlier && earlier.id !== id) {
      const message = `Part of the backup of ${earlier.createdAt} is here. Restore that one again, or use a new deployment.`;
      throw new HoldfastError("conflict", message);
    }
    const replaces = earlier?.replaces ?? (await checkEmpty(platform));
    await restoreMethods(platform).begin({ id, createdAt, replaces });
    await seal(platform, "fleet");
    for (const agent of replaces) {
      await seal(platform, `agent/${agent}`);
      await agentOf(platform, agent).store.clear();
      await deleteBlobsOf(platform.bucket, agent);
    }
    return { id };
  },

  "POST /v1/restore/{id}/pages": async ({ platform, params: { id }, body: page }) => {
    checkFormat(platform, kindOf(page.store), page.format);
    await restoreMethods(platform).note(id, page.store, page.first ? "begun" : "continued");
    await writePage(platform, page);
    if (page.next_cursor === null) await restoreMethods(platform).note(id, page.store, "whole");
    return { written: true as const };
  },

  "POST /v1/restore/{id}/finish": async (call) => {
    const { platform, params } = call;
    const open = async (store: string) =>
      restoreMethods(platform).opened(params.id, store, await storeOf(platform, store).open());
    const stores = await restoreMethods(platform).toOpen(params.id, STORES_PER_CALL);
    const progress = (await pMap(stores, open, { concurrency: OPEN_CONCURRENCY })).at(-1);
    if (progress) return { ...reportOf(progress), paused: false, suspended_tokens: 0, unreadable_secrets: [] };

    const restore = await restoreMethods(platform).finish(params.id);
    await writeAudit(call, "backup.restored", { id: restore.id, created_at: restore.createdAt });
    const { paused } = (await fleetOf(platform).currentSettings()).settings;
    const [suspended_tokens, { unreadable }] = await Promise.all([
      countSuspended(platform.ledger),
      platform.secrets.checkKeys(),
    ]);
    return { ...reportOf(restore), paused, suspended_tokens, unreadable_secrets: unreadable };
  },
};

function checkFormat(platform: Platform, kind: string, format: number, release?: string): void {
  const supported = ownValue(formatsOf(platform), kind) ?? 0;
  if (format <= supported) return;
  throw new HoldfastError(
    "invalid_request",
    `This backup is from a newer release of Holdfast${release ? ` (${release})` : ""}: its ${kind} has format ${format}, and this one reads up to ${supported}. Upgrade, and restore it again.`,
  );
}

/** Throws unless the deployment is empty. Returns the example agent of `holdfast dev`, if it is there and unused. */
async function checkEmpty(platform: Platform): Promise<string[]> {
  const { items } = await fleetOf(platform).listAgents({ limit: 10 }, null);
  const others = await Promise.all(platform.objectStores.map((stores) => stores.findUserData?.(platform) ?? []));
  const paid = await platform.ledger.select({ id: calls.id }).from(calls).where(gt(calls.cost, 0)).limit(1);
  const example = items.find(({ name, model }) => name === "hello" && model === "scripted/hello");
  const replaces = example && (await backupMethods(platform, example.name).isUntouched()) ? [example.name] : [];

  const contents = [
    ...items.flatMap(({ name }) => (replaces.includes(name) ? [] : `the agent ${name}`)),
    ...others.flat(),
    ...paid.map(() => "costs in its ledger"),
  ];
  if (contents.length === 0) return replaces;
  throw new HoldfastError(
    "conflict",
    `This deployment is not empty: it has ${contents.join(", ")}. Restore into a new one, such as \`holdfast dev --state NEW\`.`,
  );
}

/** The first call fails if the object had to reset itself. */
async function seal(platform: Platform, store: string): Promise<void> {
  await storeOf(platform, store)
    .seal()
    .catch(() => storeOf(platform, store).seal());
}

async function writePage(platform: Platform, page: BackupPage): Promise<void> {
  const isLast = page.next_cursor === null;
  if (page.store === "ledger") {
    await writeLedger(platform, page);
    if (isLast) await cancelUnfinishedWork(platform.ledger, Date.now());
  } else if (page.store === "blobs") {
    await writeBlobs(platform.bucket, page.blobs);
    if (isLast) await deletePieces(platform.bucket);
  } else {
    if (page.first) await seal(platform, page.store);
    await storeOf(platform, page.store).write(page);
  }
}

const reportOf = ({ done, tally }: Restore) => ({
  done: done === true,
  cancelled_runs: tally.cancelledRuns,
  dropped_messages: tally.droppedMessages,
  charged_usd: toDollars(tally.chargedNanos),
});

/** This release's format version for each kind of store. */
const formatsOf = ({ objectFormats }: Platform): Record<string, number> => ({
  ...objectFormats,
  ledger: LEDGER_FORMAT,
  blobs: BLOBS_FORMAT,
});

const kindOf = (store: string): string => (store === "runners" ? "runner" : (store.split("/", 1)[0] ?? ""));

/** The storage of the object with this name in a backup. */
function storeOf(platform: Platform, store: string) {
  if (store.startsWith("agent/")) return agentOf(platform, store.slice("agent/".length)).store;
  return platform.objectStores.map((stores) => stores.open(platform, store)).find(Boolean) ?? fleetOf(platform).store;
}

/**
 * Each store comes before those that its outbox feeds, so that the messages it has sent are in the backup. Deleted
 * agents and teams are included: one that is created again must continue from the revision that others last saw.
 */
async function listStores(platform: Platform): Promise<string[]> {
  const [agents, ...others] = await Promise.all([
    fleetOf(platform).agentNames(),
    ...platform.objectStores.map((stores) => stores.list(platform)),
  ]);
  return [...agents.map((name) => `agent/${name}`), ...others.flat(), "fleet", "ledger", "blobs"];
}
