import { RpcTarget } from "cloudflare:workers";
import type { PageQuery } from "../../contract/fields.ts";
import type { ExportFormat, ForkRequest, SessionPatch } from "../../contract/sessions.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { deleteSession } from "../../core/sessions/delete.ts";
import { exportPage } from "../../core/sessions/export.ts";
import { forkSession } from "../../core/sessions/fork.ts";
import { listSessions, readSession } from "../../core/sessions/read.ts";
import { cancelReplaced } from "../../core/sessions/replace.ts";
import { configureSession } from "../../core/sessions/settings.ts";
import { spendingOf } from "../../core/sessions/spending.ts";
import type { Kit } from "./kit.ts";

export class SessionsRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  list(query: PageQuery) {
    return listSessions(this.#runtime, query);
  }

  read(name: string, query: PageQuery) {
    return readSession(this.#runtime, name, query);
  }

  exportPage(name: string, position: { format: ExportFormat; after: number }) {
    return exportPage(this.#runtime, name, position);
  }

  configure(name: string, patch: SessionPatch) {
    return configureSession(this.#runtime, name, patch);
  }

  fork(name: string, request: ForkRequest) {
    return forkSession(this.#runtime, name, request);
  }

  async erase(name: string, actor: string): Promise<void> {
    const { fleet, ledger, discards } = this.#runtime;
    deleteSession(this.#runtime, name, actor);
    await Promise.all([fleet.flush(), ledger.flush(), discards.flush()]);
  }
}

export function wireSessions({ runtime }: Kit): { extension: AgentHooks; rpc: SessionsRpc } {
  const hook: AgentHooks = {
    onAccepted: (run) => cancelReplaced(runtime, run),
    onStep({ head: { session }, steps }, step) {
      const spending = session === null ? undefined : spendingOf(step, steps);
      if (session !== null && spending) runtime.sessions.addSpending(session, spending);
    },
    erase: () => runtime.sessions.erase(),
  };
  return { extension: hook, rpc: new SessionsRpc(runtime) };
}
