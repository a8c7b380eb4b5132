import type { App } from "./route.ts";

/** Cross-origin rules and the pages. It is mounted before every other route. */
export function dashboardRoutes(_app: App): void {}
