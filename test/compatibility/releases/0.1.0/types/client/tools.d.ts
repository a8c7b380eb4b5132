import type { Tier } from "../contract/runners.ts";
import { type Schema } from "../contract/standard-schema.ts";
import type { Api } from "./api.ts";
import { type LocalCall, type LocalTool, type RunnerEvent } from "./runner.ts";
export type Tool = Omit<LocalTool, "name">;
export interface ToolDefinition<Input> {
    description: string;
    input: Schema<Input>;
    tier?: Tier;
    /** Change it when the tool's behaviour changes, and approvals that are open are asked again. */
    fingerprint?: string;
    /** The model gets a string as it is, anything else as JSON, and a thrown error as a failed call. */
    run(input: Input, call: LocalCall): unknown;
}
export declare function tool<Input>({ input, run, tier, ...offered }: ToolDefinition<Input>): Tool;
export interface ServeOptions {
    signal?: AbortSignal;
    onEvent?(event: RunnerEvent): void;
}
export interface Serving {
    /** Aborts the calls in progress, and disconnects. */
    close(): Promise<void>;
    /** Rejects for a lasting refusal, such as a revoked token. */
    closed: Promise<void>;
}
export declare function serve(api: Api, name: string, tools: Record<string, Tool>, options: ServeOptions): Promise<Serving>;
