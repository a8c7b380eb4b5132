// The real Worker, with two more routes that put load on a part of it from inside workerd.
import type { HoldItem } from "../../src/core/budget/holds.ts";
import type { FleetMessage } from "../../src/core/fleet/messages.ts";
import { fleetOf } from "../../src/core/index.ts";
import holdfast from "../../src/index.ts";
import type { Env } from "../../src/worker/bindings.ts";
import { platformOf } from "../../src/worker/platform.ts";
import { pastRun } from "./past-run.ts";

export * from "../../src/index.ts";

const CALLS_A_RUN = 5;

/** Takes holds one after another as an agent does: each message settles the last call and holds the next. */
async function takeHolds(env: Env, { agent, count }: { agent: string; count: number }): Promise<void> {
  const platform = platformOf(env);
  const { revision: settingsRevision } = await fleetOf(platform).currentSettings();
  const lane = crypto.randomUUID();
  let messages: FleetMessage[] = [];
  for (let call = 0; call < count; call++) {
    const run = `${agent}.${lane}-${Math.floor(call / CALLS_A_RUN)}`;
    const ask: HoldItem = {
      id: `${run}/${call}`,
      serial: 1,
      payers: [{ run, agent, session: null }],
      critical: false,
      fallback: false,
      inputNanos: 1_000_000,
      nanosPerOutputToken: 5000,
      maxOutputTokens: 1024,
    };
    const answer = await fleetOf(platform).hold({ messages, request: { run, asks: [ask] }, settingsRevision });
    if (answer.kind !== "granted") throw new Error(`A hold was answered with "${answer.kind}".`);
    messages = [{ kind: "close", closes: [{ id: ask.id, nanos: 400_000 }] }];
  }
  await fleetOf(platform).receive(messages);
}

function fillLedger(env: Env, { from, count, of }: { from: number; count: number; of: number }): Promise<void> {
  const entries = Array.from({ length: count }, (_, offset) => pastRun(from + offset, of));
  return platformOf(env).writeLedger(entries);
}

export default {
  ...holdfast,
  async fetch(request, env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/v1/bench/holds") await takeHolds(env, await request.json());
    else if (pathname === "/v1/bench/ledger") await fillLedger(env, await request.json());
    else return holdfast.fetch(request, env, ctx);
    return new Response();
  },
} satisfies ExportedHandler<Env>;
