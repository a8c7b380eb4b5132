import { setTimeout as sleep } from "node:timers/promises";
import { startReceiver } from "../support/receiver.ts";

/** A mock tool server. `effects` lists each side effect, and whether it had been approved by then. */
export async function startToolServer({ rng, faults, approved }) {
  const effects = [];
  const keys = new Set();

  const server = await startReceiver(async ({ path, body: { tag }, headers }) => {
    const tool = path.slice(1);
    const key = headers["idempotency-key"];
    const isRepeat = tool === "upsert" && keys.has(key);
    keys.add(key);
    if (tool !== "lookup" && !isRepeat) effects.push({ tool, tag, approved: approved.has(`${tool} ${tag}`) });

    // The effect has happened but the response is not sent yet: the worst moment for a kill.
    await sleep(rng.below(400, `tool latency/${tool}/${tag}`));
    return { drop: faults.shouldInject(0.08, `tool/${tool}/${tag}`) };
  });
  return { ...server, effects };
}
