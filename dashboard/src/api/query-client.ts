import { MutationCache, type Query, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError } from "../../../src/sdk/client/index.ts";
import { isTransient } from "../../../src/sdk/client/retry.ts";
import { signOut } from "./credentials.ts";

/** For what the feed does not announce, such as a missed schedule or another person's change. */
const POLL_MS = 20_000;
/** The ledger is normally behind by less than this. */
const LEDGER_LAG_MS = 1500;
const BURST_MS = 300;
const COSTS_MS = 10_000;

function onError(error: Error): void {
  if (error instanceof ApiError && error.status === 401) signOut(error.message);
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    // "always", since a Worker on this machine answers while the browser thinks that it is offline.
    queries: {
      networkMode: "always",
      refetchInterval: POLL_MS,
      staleTime: 1000,
      retry: (failures, error) => failures < 2 && isTransient(error),
    },
    mutations: { networkMode: "always" },
  },
});

/** `meta.settled` marks what no run changes. Summing costs is the most expensive read, so it is refreshed less often. */
function mayHaveChanged({ meta, queryKey, state }: Query): boolean {
  if (meta?.settled) return false;
  return queryKey[0] !== "GET /v1/costs" || Date.now() - state.dataUpdatedAt > COSTS_MS;
}

/** A hidden tab reads nothing until it is shown again. */
function reread(): Promise<void> {
  const refetchType = document.hidden ? "none" : "active";
  return queryClient.invalidateQueries({ predicate: mayHaveChanged, refetchType }, { cancelRefetch: false });
}

let state: "idle" | "reading" | "stale" = "idle";

/** Reads what is on screen again soon, and once more when the ledger has caught up. Any burst of calls is one. */
export function refreshSoon(): void {
  const wasIdle = state === "idle";
  state = "stale";
  if (wasIdle) setTimeout(refresh, BURST_MS);
}

function refresh(): void {
  const isLast = state === "reading";
  state = isLast ? "idle" : "reading";
  void reread();
  if (!isLast) setTimeout(refresh, LEDGER_LAG_MS);
}
