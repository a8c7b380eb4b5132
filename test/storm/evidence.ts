import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { TEAMS } from "./agents.ts";

const CONCURRENCY = { concurrency: 8 };

/** Longer than any of Holdfast's own delays: the outbox backs off for up to a minute. */
const STALL_TIMEOUT_MS = 75_000;

/**
 * Waits until all work has ended or has stalled. Sends no request to an agent, because that would wake an agent that
 * should have resumed by itself.
 */
export async function waitUntilIdle({ api, jobs }) {
  let last = { state: "", at: 0 };
  for (;;) {
    const runs = await api.list("/v1/runs");
    const ended = new Set(runs.filter((run) => run.ended_at).map(({ id }) => id));
    const teams = await Promise.all(TEAMS.map((team) => api.get(`/v1/teams/${team}`)));
    const accounts = await api.get("/v1/costs/check");
    const isIdle =
      ended.size === runs.length &&
      jobs.every(({ kind, ids }) => kind === "team" || ended.has(ids[0])) &&
      teams.every(({ members }) => members.every(({ state, waiting }) => state === "idle" && waiting === 0)) &&
      accounts.agrees &&
      accounts.open_holds === 0;

    const state = JSON.stringify([runs.length, ended.size, accounts.items]);
    if (state !== last.state) last = { state, at: Date.now() };
    // The ledger lags, so it must also have been unchanged for a moment.
    if (Date.now() - last.at > (isIdle ? 1000 : STALL_TIMEOUT_MS)) return;
    await sleep(250 + runs.length / 4);
  }
}

/** Reads Holdfast's own records, for verdict.ts to compare with those of the provider, tool server and clients. */
export async function collectEvidence({ api, jobs, commits }) {
  const ledger = await api.list("/v1/runs");
  const accounts = await api.get("/v1/costs/check");
  const costs = await api.get("/v1/costs");
  const budgets = [{ agent: "the fleet", ...(await api.get("/v1/budget")) }, ...(await api.list("/v1/budgets"))];

  const ids = new Set([
    ...ledger.map(({ id }) => id),
    ...jobs.flatMap(({ kind, ids }) => (kind === "team" ? [] : ids)),
  ]);
  const runs = await pMap(ids, (id) => api.get(`/v1/runs/${id}`, { allow: [404] }), CONCURRENCY);
  const paths = commits.flatMap(({ agent, files }) => Object.keys(files).map((path) => `${agent}/files/${path}`));
  const read = async (path) => [path, await api.get(`/v1/agents/${path}`, { allow: [404, 500] })];
  const files = Object.fromEntries(await pMap(paths, read, CONCURRENCY));
  return { ledger, accounts, costs, budgets, runs: runs.filter(Boolean), files };
}
