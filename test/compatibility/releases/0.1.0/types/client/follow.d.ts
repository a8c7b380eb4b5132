import type { RunEvent } from "../contract/events.ts";
import type { Run } from "../contract/runs.ts";
import type { Api } from "./api.ts";
import { type OnApproval } from "./approvals.ts";
/** A run, or what starts one. That gets a signal of its own, since a run whose id never arrives cannot be cancelled. */
export type RunSource = string | {
    id: string;
} | ((signal: AbortSignal) => Promise<{
    id: string;
}>);
export interface WatchOptions {
    /** Cancels the run. Its events go on to `run.ended`. */
    signal?: AbortSignal;
    onEvent?(event: RunEvent): void;
    onApproval?: OnApproval;
}
/** Yields a run's events, and returns the ended run. Leaving the loop early leaves the run alone. */
export declare function watchRun(api: Api, source: RunSource, options: WatchOptions): AsyncGenerator<RunEvent, Run>;
/** The ended run, whatever its status. */
export declare function followRun(api: Api, source: RunSource, options: WatchOptions): Promise<Run>;
