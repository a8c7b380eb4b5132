import type { Outbox } from "../../ledger/outbox.ts";
import type { Runtime } from "../../runs/runtime.ts";
import type { Env } from "../env.ts";

/** What a feature of the `Agent` object is wired from. */
export interface Kit {
  ctx: DurableObjectState;
  env: Env;
  runtime: Runtime;
  outbox: Outbox;
}
