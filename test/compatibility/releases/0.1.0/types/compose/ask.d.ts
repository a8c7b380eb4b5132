import { type RunOptions, type Schema, type Talk } from "../client/index.ts";
import type { Flow } from "./step.ts";
export type AskOptions = Omit<RunOptions, "signal" | "idempotencyKey" | "onStart">;
/** An agent or a session as a step. It gives the answer's text, or with an `output_schema` its parsed value. */
export declare function ask<Out>(agent: Talk, options: AskOptions & {
    output_schema: Schema<Out>;
}): Flow<string, Out>;
export declare function ask(agent: Talk, options?: AskOptions & {
    output_schema?: undefined;
}): Flow<string, string>;
export declare function ask(agent: Talk, options: AskOptions): Flow<string, unknown>;
