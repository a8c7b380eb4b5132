import type { AgentHooks } from "../hooks.ts";
import type { Runtime } from "../runs/runtime.ts";
import { cancelReplaced } from "./replace.ts";
import { spendingOf } from "./spending.ts";

export const sessionHooks = (runtime: Runtime): AgentHooks => ({
  onAccepted: (run) => cancelReplaced(runtime, run),
  onStep({ head: { session }, steps }, step) {
    const spending = session === null ? undefined : spendingOf(step, steps);
    if (session !== null && spending) runtime.sessions.addSpending(session, spending);
  },
  erase: () => runtime.sessions.erase(),
});
