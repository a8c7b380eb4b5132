import type { App } from "./route.ts";

export function scheduleRoutes(_app: App): void {}
