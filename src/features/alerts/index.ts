import { RpcTarget } from "cloudflare:workers";
import type { AgentHooks } from "../../core/hooks.ts";
import { noticeRoute } from "../../core/object-storage.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { noticeOfEnd } from "./endings.ts";
import { destinationsOf } from "./targets.ts";

export class AlertsRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  destinations() {
    return this.#runtime.files.spec.alerts;
  }

  /** With those of its answers. */
  allDestinations() {
    return destinationsOf(this.#runtime.files.spec);
  }
}

export function wireAlerts({ env, runtime, outbox }: Kit): { extension: AgentHooks; rpc: AlertsRpc } {
  const { agent, now } = runtime;
  const notices = noticeRoute(outbox, env);
  const hook: AgentHooks = {
    onConfigured({ alerts }) {
      // At once, so as to be there before anything that `Fleet` raises about this agent.
      notices.send({ kind: "configured", agent, destinations: alerts });
    },
    onEnded(run) {
      const notice = noticeOfEnd(run, agent);
      if (notice) notices.add(notice);
    },
    eraseRuns(runs) {
      notices.send({ kind: "runs-erased", runs });
    },
    erase() {
      notices.send({ kind: "erased", agent, at: now() });
    },
  };
  return { extension: hook, rpc: new AlertsRpc(runtime) };
}
