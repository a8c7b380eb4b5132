import { setTimeout as sleep } from "node:timers/promises";
import { startReceiver } from "../support/receiver.ts";

/** The outside world. `effects` has each thing that it did, and whether a person had said yes to it by then. */
export async function startToolServer({ dice, weather, approved }) {
  const effects = [];
  const keys = new Set();

  const server = await startReceiver(async ({ path, body: { tag }, headers }) => {
    const tool = path.slice(1);
    const key = headers["idempotency-key"];
    const isRepeat = tool === "upsert" && keys.has(key);
    keys.add(key);
    if (tool !== "lookup" && !isRepeat) effects.push({ tool, tag, approved: approved.has(`${tool} ${tag}`) });

    // The deed is done and the reply is not: the worst moment for a kill.
    await sleep(dice.below(400, `tool latency/${tool}/${tag}`));
    return { drop: weather.strikes(0.08, `tool/${tool}/${tag}`) };
  });
  return { ...server, effects };
}
