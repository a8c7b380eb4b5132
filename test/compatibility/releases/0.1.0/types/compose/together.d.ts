import type { Branches } from "./order.ts";
import { type Flow, type Step } from "./step.ts";
/** Gives every step the same input at once, and each output under its step's name. A failure cancels the others. */
export declare function parallel<In, Outs>(steps: Branches<In, Outs>): Flow<In, Outs>;
/** Runs a step for each item, five at a time by default, and keeps their order. A failure cancels the others. */
export declare function map<In, Out>(step: Step<In, Out>, { concurrency }?: {
    concurrency?: number | undefined;
}): Flow<readonly In[], Out[]>;
