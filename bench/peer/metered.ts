import { meterStorage, takeTally } from "../workers/meter.ts";
import worker, * as real from "./worker.ts";

export class Peer extends real.Peer {
  constructor(ctx: DurableObjectState, env: real.Env) {
    super(meterStorage(ctx, "Agent"), env);
  }
}

export default {
  fetch: (request, env) => (request.url.endsWith("/tally") ? Response.json(takeTally()) : worker.fetch(request, env)),
} satisfies ExportedHandler<real.Env>;
