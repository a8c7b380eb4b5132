import type { App } from "./route.ts";

export function runnerRoutes(_app: App): void {}
