import { type Flow, type Step } from "./step.ts";
/** The output of the first step that does not fail. If all do, an `AggregateError` has their errors in order. */
export declare function fallback<In, Out>(...steps: [Step<In, Out>, ...Step<In, Out>[]]): Flow<In, Out>;
export interface RetryOptions {
    /** With the first; three by default. */
    attempts?: number;
    /** The first pause, a second by default. It doubles, and chance takes up to half of each away. */
    delayMs?: number;
    /** Thirty seconds by default. */
    maxDelayMs?: number;
    /** By default, all but a refused request, a cap and an escalation. */
    when?(error: unknown): boolean;
}
/** Tries a step again, with fresh runs, and throws its last error. */
export declare function retry<In, Out>(step: Step<In, Out>, options?: RetryOptions): Flow<In, Out>;
/** Makes a failure of an output for which `isBad` gives true, or a reason. */
export declare function failsWhen<In, Out>(step: Step<In, Out>, isBad: Step<Out, boolean | string | undefined>): Flow<In, Out>;
