import type { Run, RunRequest } from "../contract/runs.ts";
import { type JsonSchema, type Schema } from "../contract/standard-schema.ts";
import type { Api } from "./api.ts";
/** The fields of the API's request, under its names. */
export interface StartOptions<Output = unknown> extends Omit<RunRequest, "input" | "wait_s" | "output_schema"> {
    output_schema?: Schema<Output> | JsonSchema;
    /** By default a random one, which covers this call's own retries. */
    idempotencyKey?: string;
    signal?: AbortSignal;
}
export interface StartedRun extends Run {
    /** An earlier request with this key had started it. */
    replayed: boolean;
}
/** Gives the run as soon as it is stored. Every try carries one key, so a lost reply never makes two runs. */
export declare function startRun(api: Api, agent: string, input: string, options: StartOptions): Promise<StartedRun>;
