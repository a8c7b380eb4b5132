import { HoldfastError } from "../../contract/errors.ts";
import { fleetOf } from "../fleet/fleet-object.ts";
import type { Platform } from "../platform.ts";

/** The request's `Origin`, unless it is missing or our own. */
export function foreignOrigin(request: Request): string | undefined {
  const origin = request.headers.get("origin");
  // Only hosts are compared, since a tunnel or a proxy may have terminated TLS.
  return origin === null || URL.parse(origin)?.host === new URL(request.url).host ? undefined : origin;
}

export async function isAllowedOrigin(platform: Platform, origin: string): Promise<boolean> {
  const { settings } = await fleetOf(platform).currentSettings();
  return settings.allowed_origins.some((allowed) => new URL(allowed).origin === origin);
}

export const originRefused = (origin: string) =>
  new HoldfastError("forbidden", `Pages at ${origin} may not call this API. Add it to the setting allowed_origins.`);

/** For routes that CORS does not protect, such as a WebSocket. */
export async function checkOrigin(platform: Platform, request: Request): Promise<void> {
  const origin = foreignOrigin(request);
  if (origin !== undefined && !(await isAllowedOrigin(platform, origin))) throw originRefused(origin);
}
