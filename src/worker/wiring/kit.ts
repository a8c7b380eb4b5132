import type { Runtime } from "../../core/runs/runtime.ts";
import type { Outbox } from "../../storage/outbox.ts";
import type { Env } from "../env.ts";

/** What a feature of the `Agent` object is wired from. */
export interface Kit {
  ctx: DurableObjectState;
  env: Env;
  runtime: Runtime;
  outbox: Outbox;
}
