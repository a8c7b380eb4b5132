// The real Worker and objects, with what they write and call counted on the way.

import holdfast, * as real from "../../src/index.ts";
import type { Env } from "../../src/worker/bindings.ts";
import { platformOf } from "../../src/worker/platform.ts";
import { sweep } from "../../src/worker/sweep.ts";
import { countCall, meterBindings, meterStorage, takeTally } from "./meter.ts";

export * from "../../src/index.ts";

interface FleetCalls {
  hold(call: unknown): unknown;
  receive(call: unknown): unknown;
}

export class Agent extends real.Agent {
  constructor(ctx: DurableObjectState, env: Env) {
    super(meterStorage(ctx, "Agent"), meterBindings(env));
  }
}

export class Fleet extends (real.Fleet as new (ctx: DurableObjectState, env: Env) => FleetCalls) {
  constructor(ctx: DurableObjectState, env: Env) {
    super(meterStorage(ctx, "Fleet"), meterBindings(env));
  }

  override hold(call: unknown) {
    countCall();
    return super.hold(call);
  }

  override receive(call: unknown) {
    countCall();
    return super.receive(call);
  }
}

export class Feed extends real.Feed {
  constructor(ctx: DurableObjectState, env: Env) {
    super(meterStorage(ctx, "Other objects"), meterBindings(env));
  }
}

export class Notifier extends real.Notifier {
  constructor(ctx: DurableObjectState, env: Env) {
    super(meterStorage(ctx, "Other objects"), meterBindings(env));
  }
}

export default {
  ...holdfast,
  async fetch(request, env, ctx) {
    if (request.url.endsWith("/v1/bench/tally")) return Response.json(takeTally());
    if (!request.url.endsWith("/v1/bench/sweep")) return holdfast.fetch(request, meterBindings(env), ctx);
    await sweep(platformOf(env));
    return new Response();
  },
  // The sweep comes only when a benchmark asks for it.
  scheduled() {},
} satisfies ExportedHandler<Env>;
