import { meterStorage, takeTally } from "../workers/meter.ts";
import worker, * as real from "./worker.ts";

export class Floor extends real.Floor {
  constructor(ctx: DurableObjectState, env: real.Env) {
    super(meterStorage(ctx, "Agent"), env);
  }
}

export default {
  fetch: (request, env) => (request.url.endsWith("/tally") ? Response.json(takeTally()) : worker.fetch(request, env)),
} satisfies ExportedHandler<real.Env>;
