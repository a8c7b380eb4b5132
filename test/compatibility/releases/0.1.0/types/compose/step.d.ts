import type { RunOptions } from "../client/index.ts";
/** What one execution of a flow hands to each of its steps. */
export interface Context extends Pick<RunOptions, "signal" | "onApproval" | "onEvent"> {
    /** Names this execution, and below that the step's place in it. Another one with this key reuses its runs. */
    key?: string;
    /** Set where a failure leads to another try. A stored failure is then part of the path to follow again. */
    expectsFailure?: boolean;
}
/** Any function is a step. One that takes long should heed `context.signal`. */
export type Step<In, Out> = (input: In, context: Context) => Out | Promise<Out>;
/** What composing steps gives: a step again, which can be called with no context. */
export type Flow<In, Out> = (input: In, context?: Context) => Promise<Out>;
/** A flow's own verdict. `output` is what it would not take. */
export declare class FlowError extends Error {
    name: string;
    readonly code: "rejected" | "no_route" | "max_rounds";
    readonly output: unknown;
    constructor(code: FlowError["code"], message: string, output: unknown);
}
/** Runs a step at its place below the context's, unless the flow has been aborted. */
export declare function perform<In, Out>(step: Step<In, Out>, input: In, context: Context, place: string | number): Promise<Out>;
export declare function checkCount(name: string, count: number): void;
