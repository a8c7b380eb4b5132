import type { Route } from "../../contract/routes.ts";
import { ApiError } from "./api-error.ts";
import type { RequestParts } from "./types.ts";

/** Returns a route's method, and its path with the parameters and query encoded. */
export function resolveRoute(route: Route, { params = {}, query = {} }: RequestParts) {
  const space = route.indexOf(" ");
  const path = route.slice(space + 1).replace(/\{(\w+)\}/g, (_, name: string) => encodeParam(name, params[name]));
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) search.set(name, String(value));
  }
  return { method: route.slice(0, space), path: search.size > 0 ? `${path}?${search}` : path };
}

function encodeParam(name: string, value = ""): string {
  const segments = name === "path" ? value.split("/") : [value];
  // URLs resolve dot segments even when they are percent-encoded, so the request would reach another route.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) {
    const message = `${JSON.stringify(value)} is not a valid ${name}: no segment may be empty, "." or "..".`;
    throw new ApiError({ status: 0, code: "invalid_request", message });
  }
  return segments.map(encodeURIComponent).join("/");
}
