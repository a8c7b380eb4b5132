import { ApiError } from "./api-error.ts";
/** About a minute in all, which outlasts a restart or a deploy. */
export declare const RETRY_DELAYS_MS: readonly number[];
export declare function mayPass(error: unknown): error is ApiError;
/** Tries again after each of the pauses, for as long as the fault may pass. The work must be safe to repeat. */
export declare function retrying<Result>(work: () => Promise<Result>, delaysMs: readonly number[], signal?: AbortSignal): Promise<Result>;
/** Rejects with the signal's reason. */
export declare function pause(ms: number, signal?: AbortSignal): Promise<void>;
