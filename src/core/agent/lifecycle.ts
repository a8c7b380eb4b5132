import type { AgentSpec } from "../../config/agent-spec.ts";
import type { CheckModel } from "../../config/compile-models.ts";
import type { AgentDetail } from "../../contract/agents.ts";
import { randomId } from "../../storage/ids.ts";
import type { Outbox } from "../../storage/outbox.ts";
import type { Registration } from "../fleet/messages.ts";
import { auditEntry } from "../ledger/entries.ts";
import { cancelAllRuns } from "../runs/erase.ts";
import { modelCheckerFor } from "../runs/model-call/connection.ts";
import type { Runtime } from "../runs/runtime.ts";
import { allTools } from "../runs/setup.ts";
import type { Profile } from "./profile.ts";

/** What the operations on a whole agent depend on. */
export interface AgentParts {
  runtime: Runtime;
  profile: Profile;
  outbox: Outbox;
}

/** Sends `Fleet` the agent's caps and description. Call it in the transaction that changes them. */
export function register(
  { runtime, profile }: Omit<AgentParts, "outbox">,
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

export async function modelChecker({ fleet, code }: Pick<Runtime, "code" | "fleet">): Promise<CheckModel> {
  const { settings } = await fleet.refresh();
  return modelCheckerFor(settings, code.providers);
}

export async function describeAgent({ runtime, profile }: AgentParts): Promise<AgentDetail> {
  const checkModel = await modelChecker(runtime);
  const { spec, diagnostics } = runtime.files.compile(new Map(), checkModel);
  const { description, model, permission_mode, delegates } = spec;
  const { name, paused } = profile.current;
  const tools = [...allTools(runtime).values()].map(({ name, description, risk }) => ({
    name,
    description,
    risk,
  }));
  return {
    name,
    description,
    model,
    paused,
    head: runtime.files.tree.head()?.id ?? "",
    permission_mode,
    tools,
    delegates,
    diagnostics,
  };
}

export async function setPaused(agent: AgentParts, paused: boolean, actor: string): Promise<void> {
  const { runtime, profile } = agent;
  runtime.db.transaction(() => {
    profile.update({ paused });
    register(agent, runtime.files.spec);
    runtime.ledger.add(
      auditEntry(
        { actor, action: paused ? "agent.paused" : "agent.resumed", agent: runtime.agent, details: {} },
        runtime.now(),
      ),
    );
  });
  runtime.scheduleWork();
  await runtime.fleet.flush();
}

/** Cancels the agent's runs and erases its content everywhere. Its accounts and the ledger's figures stay. */
export async function eraseAgent(agent: AgentParts, actor: string): Promise<void> {
  const { runtime, profile } = agent;
  const { files, log, texts, histories, ledger, fleet, now } = runtime;
  await files.erase(() => {
    cancelAllRuns(runtime);
    profile.update({ incarnation: randomId(), paused: false });
    register(agent, { ...files.spec, description: "", keywords: [] }, { deleted: true });
    ledger.add({
      erase: { agent: runtime.agent, until: now() },
      ...auditEntry({ actor, action: "agent.deleted", agent: runtime.agent, details: {} }, now()),
    });
    for (const hook of runtime.hooks) hook.erase?.();
    runtime.proposals.erase();
    runtime.sessions.erase();
    log.erase();
    texts.erase();
    histories.forget();
    runtime.outages.erase();
  });
  await Promise.all([fleet.flush(), ledger.flush()]);
}
