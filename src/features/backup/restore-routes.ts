import { gt } from "drizzle-orm";
import pMap from "p-map";
import type { BackupPage, RestoreReport } from "../../contract/backup.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { countSuspended } from "../../core/auth/tokens.ts";
import { toDollars } from "../../core/budget/money.ts";
import { calls } from "../../core/ledger/schema.ts";
import { agentOf, type Env, fleetOf, ledgerOf, secretsOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";
import { audit } from "../../worker/routes/access.ts";
import { dropBlobsOf, dropPieces, writeBlobs } from "../backup/blobs.ts";
import { writeLedger } from "../backup/ledger.ts";
import type { Restore } from "../backup/progress.ts";
import { settleLedger } from "../backup/settle.ts";
import { FORMATS, kindOf, storeOf } from "./stores.ts";

const STORES_A_CALL = 24;
const STORES_AT_ONCE = 6;

export function restoreRoutes(app: App): void {
  route(app, "POST /v1/restore", async ({ env, body: { id, created_at: createdAt, release, formats } }) => {
    for (const [kind, format] of Object.entries(formats)) checkFormat(kind, format, release);
    const earlier = await fleetOf(env).restore.unfinished();
    if (earlier && earlier.id !== id) {
      const message = `Part of the backup of ${earlier.createdAt} is here. Restore that one again, or use a new deployment.`;
      throw new HoldfastError("conflict", message);
    }
    const replaces = earlier?.replaces ?? (await checkEmpty(env));
    await fleetOf(env).restore.begin({ id, createdAt, replaces });
    await seal(env, "fleet");
    for (const agent of replaces) {
      await seal(env, `agent/${agent}`);
      await agentOf(env, agent).store.clear();
      await dropBlobsOf(env.BLOBS, agent);
    }
    return { id };
  });

  route(app, "POST /v1/restore/{id}/pages", async ({ env, params: { id }, body: page }) => {
    checkFormat(kindOf(page.store), page.format);
    await fleetOf(env).restore.note(id, page.store, page.first ? "begun" : "continued");
    await writePage(env, page);
    if (page.next_cursor === null) await fleetOf(env).restore.note(id, page.store, "whole");
    return { written: true as const };
  });

  route(app, "POST /v1/restore/{id}/finish", async (call) => {
    const { env, params } = call;
    const open = async (store: string) =>
      fleetOf(env).restore.opened(params.id, store, await storeOf(env, store).open());
    const stores = await fleetOf(env).restore.toOpen(params.id, STORES_A_CALL);
    const some = (await pMap(stores, open, { concurrency: STORES_AT_ONCE })).at(-1);
    if (some) return { ...reportOf(some), paused: false, suspended_tokens: 0, unreadable_secrets: [] };

    const restore = await fleetOf(env).restore.finish(params.id);
    await audit(call, "backup.restored", { id: restore.id, created_at: restore.createdAt });
    const { paused } = (await fleetOf(env).currentSettings()).settings;
    const [suspended_tokens, { unreadable }] = await Promise.all([
      countSuspended(ledgerOf(env)),
      secretsOf(env).survey(),
    ]);
    return { ...reportOf(restore), paused, suspended_tokens, unreadable_secrets: unreadable };
  });
}

function checkFormat(kind: string, format: number, release?: string): void {
  const known = Object.hasOwn(FORMATS, kind) ? (FORMATS[kind] ?? 0) : 0;
  if (format <= known) return;
  throw new HoldfastError(
    "invalid_request",
    `This backup is from a newer release of Holdfast${release ? ` (${release})` : ""}: its ${kind} has format ${format}, and this one reads up to ${known}. Upgrade, and restore it again.`,
  );
}

/** Gives the agent that may be replaced: the example of `holdfast dev`, as long as nobody has changed or run it. */
async function checkEmpty(env: Env): Promise<string[]> {
  const { items } = await fleetOf(env).listAgents({ limit: 10 }, null);
  const teams = await fleetOf(env).listTeams({ limit: 10 });
  const paid = await ledgerOf(env).select({ id: calls.id }).from(calls).where(gt(calls.cost, 0)).limit(1);
  const example = items.find(({ name, model }) => name === "hello" && model === "scripted/hello");
  const replaces = example && (await agentOf(env, example.name).isUntouched()) ? [example.name] : [];

  const found = [
    ...items.flatMap(({ name }) => (replaces.includes(name) ? [] : `the agent ${name}`)),
    ...teams.items.map(({ name }) => `the team ${name}`),
    ...paid.map(() => "costs in its ledger"),
  ];
  if (found.length === 0) return replaces;
  throw new HoldfastError(
    "conflict",
    `This deployment is not empty: it has ${found.join(", ")}. Restore into a new one, such as \`holdfast dev --state NEW\`.`,
  );
}

/** The first call fails if the object had to reset itself. */
async function seal(env: Env, store: string): Promise<void> {
  await storeOf(env, store)
    .seal()
    .catch(() => storeOf(env, store).seal());
}

async function writePage(env: Env, page: BackupPage): Promise<void> {
  const isLast = page.next_cursor === null;
  if (page.store === "ledger") {
    await writeLedger(env.LEDGER, page);
    if (isLast) await settleLedger(ledgerOf(env), Date.now());
  } else if (page.store === "blobs") {
    await writeBlobs(env.BLOBS, page.blobs);
    if (isLast) await dropPieces(env.BLOBS);
  } else {
    if (page.first) await seal(env, page.store);
    await storeOf(env, page.store).write(page);
  }
}

const reportOf = ({
  done,
  tally,
}: Restore): Omit<RestoreReport, "paused" | "suspended_tokens" | "unreadable_secrets"> => ({
  done: done === true,
  cancelled_runs: tally.cancelledRuns,
  dropped_messages: tally.droppedMessages,
  charged_usd: toDollars(tally.chargedNanos),
});
