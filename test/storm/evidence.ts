import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { TEAMS } from "./agents.ts";

const AT_ONCE = { concurrency: 8 };

/** Longer than any pause that Holdfast takes by itself: the outbox backs off for up to a minute. */
const PATIENCE_MS = 75_000;

/**
 * Waits until all work has ended, or nothing has moved for a long time. It asks no agent anything, since that would
 * wake one that should have woken by itself.
 */
export async function waitForQuiet({ api, jobs }) {
  let last = { state: "", at: 0 };
  for (;;) {
    const runs = await api.list("/v1/runs");
    const ended = new Set(runs.filter((run) => run.ended_at).map(({ id }) => id));
    const teams = await Promise.all(TEAMS.map((team) => api.get(`/v1/teams/${team}`)));
    const accounts = await api.get("/v1/costs/check");
    const isQuiet =
      ended.size === runs.length &&
      jobs.every(({ kind, ids }) => kind === "team" || ended.has(ids[0])) &&
      teams.every(({ members }) => members.every(({ state, waiting }) => state === "idle" && waiting === 0)) &&
      accounts.agrees &&
      accounts.open_holds === 0;

    const state = JSON.stringify([runs.length, ended.size, accounts.items]);
    if (state !== last.state) last = { state, at: Date.now() };
    // The ledger lags, so it must also have stood still for a moment.
    if (Date.now() - last.at > (isQuiet ? 1000 : PATIENCE_MS)) return;
    await sleep(250 + runs.length / 4);
  }
}

/** What Holdfast says of itself, for the verdict to hold against the books of the others. */
export async function testimonyOf({ api, jobs, commits }) {
  const ledger = await api.list("/v1/runs");
  const accounts = await api.get("/v1/costs/check");
  const costs = await api.get("/v1/costs");
  const budgets = [{ agent: "the fleet", ...(await api.get("/v1/budget")) }, ...(await api.list("/v1/budgets"))];

  const ids = new Set([
    ...ledger.map(({ id }) => id),
    ...jobs.flatMap(({ kind, ids }) => (kind === "team" ? [] : ids)),
  ]);
  const runs = await pMap(ids, (id) => api.get(`/v1/runs/${id}`, { allow: [404] }), AT_ONCE);
  const paths = commits.flatMap(({ agent, files }) => Object.keys(files).map((path) => `${agent}/files/${path}`));
  const read = async (path) => [path, await api.get(`/v1/agents/${path}`, { allow: [404, 500] })];
  const files = Object.fromEntries(await pMap(paths, read, AT_ONCE));
  return { ledger, accounts, costs, budgets, runs: runs.filter(Boolean), files };
}
