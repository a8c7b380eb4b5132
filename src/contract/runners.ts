import type { Endpoints } from "./endpoint.ts";

export const runnerEndpoints = {} as const satisfies Endpoints;
