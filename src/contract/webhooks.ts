import type { Endpoints } from "./endpoint.ts";

export const webhookEndpoints = {} as const satisfies Endpoints;
