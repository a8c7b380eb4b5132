import { RpcTarget } from "cloudflare:workers";
import { pursueGoal } from "../../goals/goal.ts";
import { readGoal } from "../../goals/progress.ts";
import { advanceStandingGoal } from "../../goals/standing.ts";
import type { Extension } from "../../runs/extension.ts";
import type { Runtime } from "../../runs/runtime.ts";
import type { Kit } from "./kit.ts";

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

export function wireGoals({ runtime }: Kit): { extension: Extension; rpc: GoalsRpc } {
  const procedures = { goal: pursueGoal, "standing-goal": advanceStandingGoal(runtime) };
  return { extension: { procedures }, rpc: new GoalsRpc(runtime) };
}
