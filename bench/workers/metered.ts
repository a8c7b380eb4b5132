// The real Worker and objects, with what they write and call counted on the way.
import holdfast, * as real from "../../src/index.ts";
import type { Env } from "../../src/objects/env.ts";
import { meterBindings, meterStorage, takeTally } from "./meter.ts";

export * from "../../src/index.ts";

export class Agent extends real.Agent {
  constructor(ctx: DurableObjectState, env: Env) {
    super(meterStorage(ctx, "Agent"), meterBindings(env));
  }
}

export class Fleet extends real.Fleet {
  constructor(ctx: DurableObjectState, env: Env) {
    super(meterStorage(ctx, "Fleet"), meterBindings(env));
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
  fetch: (request, env, ctx) =>
    request.url.endsWith("/v1/bench/tally")
      ? Response.json(takeTally())
      : holdfast.fetch(request, meterBindings(env), ctx),
  // The sweep belongs to no run.
  scheduled() {},
} satisfies ExportedHandler<Env>;
