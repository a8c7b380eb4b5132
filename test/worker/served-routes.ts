import { createApp } from "../../src/worker/http/app.ts";

/** "METHOD /path" for each handler in the Worker's router, however it got there. */
export async function servedRoutes() {
  const { routes } = await createApp("");
  return routes
    .filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method} ${path.replace(/:(\w+)(\{.+\})?/g, "{$1}")}`);
}
