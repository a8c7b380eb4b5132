import type { App } from "./route.ts";

export function feedRoutes(_app: App): void {}
