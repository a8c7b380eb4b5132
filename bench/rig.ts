import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Miniflare } from "miniflare";
import { stringify } from "yaml";
import { bundle } from "../src/cli/dev/bundle.ts";
import { readConfig } from "../src/cli/dev/config.ts";
import { launch } from "../src/cli/dev/launch.ts";
import { LIMITS } from "../src/contract/limits.ts";
import { type Client, createClient } from "../src/sdk/client/index.ts";
import { installPeer } from "./install-peer.ts";
import { type Model, startModel } from "./model.ts";
import { INSTRUCTIONS, MAX_OUTPUT_TOKENS, MODEL, NOTE } from "./task.ts";

/** A little longer than an outbox gathers rows, so that asking the ledger once is usually enough. */
const LEDGER_PAUSE_MS = 450;
const LEDGER_TRIES = 100;

/** Every account has a cap to check, and none is reached. */
const ROOMY_BUDGET = { daily_usd: LIMITS.capUsd, monthly_usd: LIMITS.capUsd };

export interface Rig extends AsyncDisposable {
  url: string;
  miniflare: Miniflare;
  model: Model;
  admin: Client;
  /** A token with the scope `run` alone, and a client that uses it. */
  token: string;
  caller: Client;
  /** `config` adds to its agent.yaml. */
  addAgent(name: string, config?: Record<string, unknown>): Promise<void>;
  /** Waits until the work that Holdfast defers is done: the ledger has this agent's latest run, in this status. */
  booked(run: { agent: string; id: string; status: string }): Promise<void>;
}

export interface RigOptions {
  /** A file of `workers/`, or any other by its whole path, in place of Holdfast's entry point. */
  entry?: string;
  /** Whether Think runs too, under `/think/`. */
  peer?: boolean;
  /** Whether what the floor and Think write is counted. */
  metered?: boolean;
  /** Whether a profiler can attach. */
  inspect?: boolean;
}

/** Holdfast on fresh storage, with the floor in the same workerd under `/floor/`. */
export async function startRig({ entry, peer, metered, inspect }: RigOptions = {}): Promise<Rig> {
  if (peer) installPeer();
  await using stack = new AsyncDisposableStack();
  const state = stack.adopt(mkdtempSync(join(tmpdir(), "holdfast-bench-")), (path) =>
    rmSync(path, { recursive: true, force: true }),
  );
  const model = stack.adopt(await startModel(), ({ close }) => close());
  const provider = { ANTHROPIC_API_KEY: "bench", ANTHROPIC_BASE_URL: model.url };
  const adminToken = randomUUID();
  const rival = async (folder: string, prefix: string) => {
    const { main, options } = await readConfig(join(import.meta.dirname, folder, "wrangler.toml"));
    const code = await bundle(metered ? join(import.meta.dirname, folder, "metered.ts") : main);
    return { ...options, ...code, name: folder, routes: [`*/${prefix}/*`], bindings: provider };
  };
  const { miniflare, stop } = await launch({
    state,
    main: entry && resolve(import.meta.dirname, "workers", entry),
    variables: { ...provider, HOLDFAST_ADMIN_TOKEN: adminToken, HOLDFAST_SECRET_KEY: randomUUID() },
    workers: [await rival("floor", "floor"), ...(peer ? [await rival("peer", "think")] : [])],
    quiet: true,
    inspectorPort: inspect ? 0 : undefined,
  });
  stack.defer(stop);
  // The port of `launch` leads to Holdfast alone. Miniflare's own follows `routes`, so all sides take the same way in.
  const url = (await miniflare.ready).origin;

  const admin = createClient({ url, token: adminToken });
  await admin.request("PATCH /v1/settings", { body: { budget: ROOMY_BUDGET } });
  const { token } = await admin.request("POST /v1/tokens", { body: { name: "bench", scopes: ["run"] } });

  const resources = stack.move();
  return {
    url,
    miniflare,
    model,
    admin,
    token,
    caller: createClient({ url, token }),
    async addAgent(agent, config) {
      const keys = {
        model: MODEL,
        instructions: INSTRUCTIONS,
        max_output_tokens: MAX_OUTPUT_TOKENS,
        tools: ["read_file"],
        budget: ROOMY_BUDGET,
        ...config,
      };
      const files = { "agent.yaml": stringify(keys), [NOTE.path]: NOTE.text };
      await admin.request("POST /v1/agents/{agent}/commits", { params: { agent }, body: { files } });
    },
    async booked({ agent, id, status }) {
      for (let tries = 0; tries < LEDGER_TRIES; tries++) {
        await sleep(LEDGER_PAUSE_MS);
        const { items } = await admin.request("GET /v1/runs", { query: { agent, limit: 5 } });
        if (items.some((run) => run.id === id && run.status === status)) return;
      }
      throw new Error(`The ledger never showed ${id} as ${status}.`);
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
