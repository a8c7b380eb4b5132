import { Risk } from "../contract/agents.ts";
import { type Schema } from "../contract/standard-schema.ts";
export interface ToolCall {
    env: Cloudflare.Env;
    /** Aborts when the run is cancelled or the time is up. */
    signal: AbortSignal;
    /** Names this call, and stays the same when it is run again after a crash. */
    key: string;
    agent: string;
    runId: string;
    session: string | null;
}
export interface Tool<Input = unknown> {
    description: string;
    /** Of an object. */
    input: Schema<Input>;
    /** `high_risk` unless given, which asks a person every time. */
    risk?: Risk;
    /** Whether running it twice under one `key` does no more than running it once. If so, a crash runs it again. */
    idempotent?: boolean;
    /** The most calls a run. */
    maxCalls?: number;
    /** 60 unless given, and at most 900. */
    timeoutS?: number;
    /** Change it when the tool's behaviour changes, and approvals given before no longer count. */
    fingerprint?: string;
    /** The model gets a string as it is, and anything else as JSON. */
    run(input: Input, call: ToolCall): unknown;
}
/** Gives `run` the type of its input. */
export declare const tool: <Input>(definition: Tool<Input>) => Tool<Input>;
/** Says that a call failed and changed nothing. Any other error of a tool that writes leaves its outcome unknown. */
export declare class ToolError extends Error {
    name: string;
}
