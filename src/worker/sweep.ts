import pMap from "p-map";
import { messageOf } from "../contract/errors.ts";
import { HOUR_MS } from "../contract/limits.ts";
import { cancelErasedRuns } from "../core/ledger/write.ts";
import { agentOf, type Env, feedOf, fleetOf, ledgerOf, notifierOf, teamOf } from "./env.ts";

const AGENTS_AT_ONCE = 10;
const ANSWER_WITHIN_MS = 20_000;

/** Wakes agents in rotation, since an alarm gives up after six retries, and alerts for one that does not answer. */
export async function sweep(env: Env): Promise<void> {
  if (await fleetOf(env).restore.unfinished()) return;
  const { retention } = (await fleetOf(env).currentSettings()).settings;
  const prunes = Object.values(retention).some((days) => days !== null);
  const wakeUp = async (agent: string) => {
    const patience = new AbortController();
    const silence = scheduler
      .wait(ANSWER_WITHIN_MS, patience)
      .then(() => Promise.reject(new Error("It did not answer in time.")));
    try {
      await Promise.race([agentOf(env, agent).sweep(), silence]);
      if (prunes) await Promise.race([agentOf(env, agent).prune(retention), silence]);
    } catch (error) {
      await fleetOf(env).raise({
        id: `agent.unresponsive/${agent}/${Math.floor(Date.now() / HOUR_MS)}`,
        type: "agent.unresponsive",
        agent,
        run_id: null,
        message: `Agent ${agent} could not be woken, so its work is not being done. ${messageOf(error)} See the Worker's logs.`,
        data: {},
      });
    } finally {
      patience.abort();
    }
  };
  const wakeAgents = async () =>
    pMap(await fleetOf(env).sweep(), wakeUp, { concurrency: AGENTS_AT_ONCE, stopOnError: false });
  const wakeTeams = async () => Promise.all((await fleetOf(env).sweepTeams()).map((team) => teamOf(env, team).sweep()));
  await wakeAgents()
    .finally(() => notifierOf(env).sweep())
    .finally(wakeTeams)
    .finally(() => feedOf(env).sweep())
    .finally(() => cancelErasedRuns(ledgerOf(env)));
}
