// The real Worker, with two more routes that put load on a part of it from inside workerd.
import type { HoldAsk } from "../../src/core/budget/holds.ts";
import type { FleetMessage } from "../../src/core/fleet/messages.ts";
import { writeEntries } from "../../src/core/ledger/write.ts";
import holdfast from "../../src/index.ts";
import { type Env, fleetOf, ledgerOf } from "../../src/worker/env.ts";
import { pastRun } from "./past-run.ts";

export * from "../../src/index.ts";

const CALLS_A_RUN = 5;

/** Takes holds one after another as an agent does: each message settles the last call and holds the next. */
async function takeHolds(env: Env, { agent, count }: { agent: string; count: number }): Promise<void> {
  const { revision: settingsRevision } = await fleetOf(env).currentSettings();
  const lane = crypto.randomUUID();
  let messages: FleetMessage[] = [];
  for (let call = 0; call < count; call++) {
    const run = `${agent}.${lane}-${Math.floor(call / CALLS_A_RUN)}`;
    const ask: HoldAsk = {
      id: `${run}/${call}`,
      serial: 1,
      payers: [{ run, agent, session: null }],
      critical: false,
      fallback: false,
      inputNanos: 1_000_000,
      nanosPerOutputToken: 5000,
      maxOutputTokens: 1024,
    };
    const answer = await fleetOf(env).hold({ messages, request: { run, asks: [ask] }, settingsRevision });
    if (answer.kind !== "granted") throw new Error(`A hold was answered with "${answer.kind}".`);
    messages = [{ kind: "close", closes: [{ id: ask.id, nanos: 400_000 }] }];
  }
  await fleetOf(env).receive(messages);
}

function fillLedger(env: Env, { from, count, of }: { from: number; count: number; of: number }): Promise<void> {
  const entries = Array.from({ length: count }, (_, offset) => pastRun(from + offset, of));
  return writeEntries(ledgerOf(env), entries);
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
