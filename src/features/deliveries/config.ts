import * as z from "zod";
import { LIMITS } from "../../contract/limits.ts";

/** By default half of the agent's room, so that a flood leaves the rest to its owner and its schedules. */
export const MaxQueued = z
  .int()
  .min(1)
  .max(LIMITS.queuedRuns)
  .default(LIMITS.queuedRuns / 2);
