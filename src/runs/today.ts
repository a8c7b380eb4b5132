import type { Runtime } from "./runtime.ts";
import { localTime } from "./setup.ts";

/** YYYY-MM-DD, in the fleet's time zone. */
export async function todayOf({ fleet, now }: Runtime): Promise<string> {
  return localTime(now(), (await fleet.current()).settings.timezone).slice(0, "YYYY-MM-DD".length);
}
