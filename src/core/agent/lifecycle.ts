import type { AgentSpec } from "../../config/agent-spec.ts";
import type { AgentDetail } from "../../contract/agents.ts";
import type { Tally } from "../../storage/backup/tally.ts";
import { randomId } from "../../storage/ids.ts";
import type { Outbox } from "../../storage/outbox.ts";
import type { Registration } from "../fleet/messages.ts";
import { auditEntry } from "../ledger/entries.ts";
import { cancelAllRuns } from "../runs/erase.ts";
import { endRun } from "../runs/finish.ts";
import { modelChecker } from "../runs/model-call/connection.ts";
import type { Runtime } from "../runs/runtime.ts";
import { allTools } from "../runs/setup.ts";
import type { Profile } from "./profile.ts";

/** What the operations on a whole agent depend on. */
export interface AgentDeps {
  runtime: Runtime;
  profile: Profile;
  outbox: Outbox;
}

/** Sends `Fleet` the agent's caps and description. Call it in the transaction that changes them. */
export function registerAgent(
  { runtime, profile }: Omit<AgentDeps, "outbox">,
  spec: AgentSpec,
  { deleted = false } = {},
): void {
  profile.update({ revision: profile.current.revision + 1 });
  runtime.fleet.tell({ kind: "register", agent: { ...registrationOf(profile, spec), deleted } });
}

export function registrationOf(profile: Profile, spec: AgentSpec): Registration {
  const { name, revision, paused } = profile.current;
  const { description, keywords, model, budget: caps } = spec;
  return { name, revision, paused, deleted: false, description, keywords, model, caps };
}

export async function describeAgent({ runtime, profile }: AgentDeps): Promise<AgentDetail> {
  const checkModel = await modelChecker(runtime);
  const { spec, diagnostics } = runtime.files.compile(new Map(), checkModel);
  const { description, model, permission_mode, delegates } = spec;
  const { name, paused } = profile.current;
  const tools = Array.from(allTools(runtime).values(), ({ name, description, risk }) => ({ name, description, risk }));
  const head = runtime.files.tree.head()?.id ?? "";
  return { name, description, model, paused, head, permission_mode, tools, delegates, diagnostics };
}

export async function setPaused(agent: AgentDeps, paused: boolean, actor: string): Promise<void> {
  const { runtime, profile } = agent;
  runtime.db.transaction(() => {
    profile.update({ paused });
    registerAgent(agent, runtime.files.spec);
    const action = paused ? "agent.paused" : "agent.resumed";
    runtime.ledger.add(auditEntry({ actor, action, agent: runtime.agent, details: {} }, runtime.now()));
  });
  runtime.scheduleWork();
  await runtime.fleet.flush();
}

/** Cancels the agent's runs and erases its content everywhere. Its accounts and the ledger's figures stay. */
export async function eraseAgent(agent: AgentDeps, actor: string): Promise<void> {
  const { runtime, profile } = agent;
  const { files, log, texts, histories, ledger, fleet, now } = runtime;
  await files.erase(() => {
    cancelAllRuns(runtime);
    profile.update({ incarnation: randomId(), paused: false });
    registerAgent(agent, { ...files.spec, description: "", keywords: [] }, { deleted: true });
    ledger.add({
      erase: { agent: runtime.agent, until: now() },
      ...auditEntry({ actor, action: "agent.deleted", agent: runtime.agent, details: {} }, now()),
    });
    for (const hook of runtime.featureHooks) hook.erase?.();
    runtime.proposals.erase();
    runtime.sessions.erase();
    log.erase();
    texts.erase();
    histories.clearCache();
    runtime.outages.erase();
  });
  await Promise.all([fleet.flush(), ledger.flush()]);
}

// The deployment that was backed up kept running, and may have done any work that is pending in the backup. So a
// restore cancels all of it.

export const CANCELLED_BY_RESTORE = {
  code: "cancelled",
  message:
    "The run was cancelled by a restore: the deployment that the backup came from may have done it. Start it again if it is still wanted.",
  details: { cause: "restore" },
} as const;

/** Schedule slots and timers that are due by now are started and cancelled too, so that each is listed as a run. */
export function cancelRestoredWork(agent: AgentDeps): Partial<Tally> {
  const { runtime, profile, outbox } = agent;
  const { log, files, featureHooks, now } = runtime;
  const droppedMessages = outbox.dropAfterRestore();
  let cancelledRuns = 0;
  for (;;) {
    if (files.exists) for (const hook of featureHooks) hook.runDueWork?.();
    if (log.unfinished.size === 0) break;
    for (const record of [...log.unfinished.values()]) {
      endRun(runtime, log.open(record), { status: "cancelled", error: CANCELLED_BY_RESTORE });
      cancelledRuns++;
    }
  }
  // `Fleet` was copied later, and may have a later revision of the caps than this agent's files.
  profile.update({ revision: Math.max(profile.current.revision, now()) });
  if (files.exists) registerAgent(agent, files.spec);
  outbox.dropAfterRestore();
  runtime.scheduleWork();
  return { cancelledRuns, droppedMessages };
}

export const hasTimedWork = ({ runtime: { files, featureHooks } }: AgentDeps): boolean =>
  files.exists && featureHooks.some((hook) => !hook.beforeFirstCommit && Number.isFinite(hook.dueAt?.()));
