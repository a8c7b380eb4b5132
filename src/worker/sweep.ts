import pMap from "p-map";
import { messageOf } from "../contract/errors.ts";
import { HOUR_MS } from "../contract/limits.ts";
import { agentOf, cancelErasedRuns, fleetOf, type Platform } from "../core/index.ts";
import { isStoreClosed } from "../storage/format.ts";
import { withDeadline } from "./deadline.ts";
import { FEATURES } from "./features.ts";

const SWEEP_CONCURRENCY = 10;
const WAKE_TIMEOUT_S = 20;

/** Wakes agents in rotation, since an alarm gives up after six retries. Raises an alert for one that does not respond. */
export async function sweep(platform: Platform): Promise<void> {
  const current = await fleetOf(platform)
    .currentSettings()
    .catch((error: unknown) => {
      // A restore is under way.
      if (!isStoreClosed(error)) throw error;
    });
  if (!current) return;
  const wakeUp = async (agent: string) => {
    try {
      await withDeadline({ timeoutS: WAKE_TIMEOUT_S }, () => agentOf(platform, agent).sweep(current.settings));
    } catch (error) {
      await fleetOf(platform).raise({
        id: `agent.unresponsive/${agent}/${Math.floor(Date.now() / HOUR_MS)}`,
        type: "agent.unresponsive",
        agent,
        run_id: null,
        message: `Agent ${agent} could not be woken, so its work is not being done. ${messageOf(error)} See the Worker's logs.`,
        data: {},
      });
    }
  };
  const wakeAgents = async () =>
    pMap(await fleetOf(platform).sweep(), wakeUp, { concurrency: SWEEP_CONCURRENCY, stopOnError: false });
  const results = await Promise.allSettled([
    wakeAgents(),
    ...FEATURES.map(async (feature) => feature.sweep?.(platform)),
    cancelErasedRuns(platform.ledger),
  ]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
