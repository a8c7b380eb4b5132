import { DurableObject } from "cloudflare:workers";
import type { Env } from "./env.ts";

export class Feed extends DurableObject<Env> {
  /** From the Cron Trigger, in case an alarm has been lost. */
  sweep(): void {}
}
