import type { App } from "./route.ts";

export function webhookRoutes(_app: App): void {}
