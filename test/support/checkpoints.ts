import { gate } from "./gate.ts";
import { startReceiver } from "./receiver.ts";

/**
 * The test's side of faulty-worker.ts. The places are "before" and "after" each of "hold" and "close", whose subject is
 * the call's id (AGENT.RUN/NUMBER), and of "ledger", whose subject is the agent; and "jobs" and "sweep", likewise.
 */
export async function startCheckpoints() {
  const rules = new Set();
  const { url, close } = await startReceiver(async ({ body: { place, subject, value } }) => {
    const rule = [...rules].find((rule) => rule.place === place && subject.match(rule.pattern));
    try {
      return { body: { value: rule ? await rule.handle(value) : value } };
    } catch {
      return { status: 500 };
    }
  });

  /**
   * `handle` may wait, throw, return other jobs, or return `{code, message}` for a permanent error. Returns a function
   * that removes the rule.
   */
  function on(place, pattern, handle) {
    const rule = { place, pattern, handle };
    rules.add(rule);
    return () => rules.delete(rule);
  }

  /** Blocks everything that reaches this checkpoint until the gate is opened. */
  function stopAt(place, pattern) {
    const stop = gate();
    on(place, pattern, stop.wait);
    return stop;
  }
  return { url, close, on, stopAt, clear: () => rules.clear() };
}
