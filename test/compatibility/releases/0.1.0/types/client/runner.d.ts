import type { Api } from "./api.ts";
import { type LocalTool } from "./runner-connection.ts";
export type { LocalCall, LocalTool } from "./runner-connection.ts";
export type RunnerEvent = {
    type: "connected";
} | {
    type: "away";
    reason: string;
};
export interface RunnerOptions {
    client: Api;
    /** The client's. */
    url: string;
    name: string;
    tools: LocalTool[];
    heartbeatS?: number;
    /** Aborts the calls in progress, and disconnects. */
    signal: AbortSignal;
    onEvent?(event: RunnerEvent): void;
}
/**
 * Offers tools as a runner until the signal is aborted, and connects again whenever it has to. Throws an `ApiError`
 * only for a refusal that trying again cannot mend, such as a revoked token.
 */
export declare function serveTools(options: RunnerOptions): Promise<void>;
