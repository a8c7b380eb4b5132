import { MutationCache, type Query, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError } from "../../../src/sdk/client/index.ts";
import { isTransient } from "../../../src/sdk/client/retry.ts";
import { signOut } from "./credentials.ts";

/** Polling catches what the feed does not announce, such as a missed schedule or another user's change. */
const POLL_MS = 20_000;
/** The ledger is normally behind by less than this. */
const LEDGER_LAG_MS = 1500;
const DEBOUNCE_MS = 300;
const COSTS_MIN_AGE_MS = 10_000;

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

/** `meta.static` marks queries that runs cannot change. Costs are expensive to sum, so they refetch less often. */
function mayHaveChanged({ meta, queryKey, state }: Query): boolean {
  if (meta?.static) return false;
  return queryKey[0] !== "GET /v1/costs" || Date.now() - state.dataUpdatedAt > COSTS_MIN_AGE_MS;
}

/** A hidden tab does not refetch until it is visible again. */
function invalidate(): Promise<void> {
  const refetchType = document.hidden ? "none" : "active";
  return queryClient.invalidateQueries({ predicate: mayHaveChanged, refetchType }, { cancelRefetch: false });
}

let state: "idle" | "refetching" | "stale" = "idle";

/** Refetches the active queries soon, and again once the ledger has caught up. Calls are debounced. */
export function refreshSoon(): void {
  const wasIdle = state === "idle";
  state = "stale";
  if (wasIdle) setTimeout(refresh, DEBOUNCE_MS);
}

function refresh(): void {
  const isLast = state === "refetching";
  state = isLast ? "idle" : "refetching";
  void invalidate();
  if (!isLast) setTimeout(refresh, LEDGER_LAG_MS);
}
