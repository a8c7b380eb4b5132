import type { RunEvent } from "../contract/events.ts";
export interface FollowOptions {
    signal?: AbortSignal;
    /** The pause before each try to connect again. It starts over on every connection; past its end, the error is thrown. */
    retryDelaysMs?: readonly number[];
    /** The run may not be there yet, as a child is not when `child.started` names it, so `not_found` is tried again. */
    isDue?: boolean;
}
interface Source {
    url: string;
    retryDelaysMs: readonly number[];
    connect(headers: Record<string, string>): Promise<Response>;
}
export declare function followEvents(options: Source & FollowOptions): AsyncGenerator<RunEvent>;
export {};
