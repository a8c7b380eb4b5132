import type { Endpoints } from "./endpoint.ts";

export const feedEndpoints = {} as const satisfies Endpoints;
