import { RpcTarget } from "cloudflare:workers";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { pursueGoal } from "./goal.ts";
import { readGoal } from "./progress.ts";
import { advanceStandingGoal } from "./standing.ts";

export class GoalsRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  read(id: string) {
    return readGoal(this.#runtime, id);
  }
}

export function wireGoals({ runtime }: Kit): { extension: AgentHooks; rpc: GoalsRpc } {
  const workflows = { goal: pursueGoal, "standing-goal": advanceStandingGoal(runtime) };
  return { extension: { workflows }, rpc: new GoalsRpc(runtime) };
}
