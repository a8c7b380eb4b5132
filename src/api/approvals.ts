import type { App } from "./route.ts";

export function approvalRoutes(_app: App): void {}
