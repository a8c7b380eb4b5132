import type { Endpoints } from "./endpoint.ts";

export const scheduleEndpoints = {} as const satisfies Endpoints;
