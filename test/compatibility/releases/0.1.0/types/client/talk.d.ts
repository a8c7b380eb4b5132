import type { RunEvent } from "../contract/events.ts";
import type { Api } from "./api.ts";
import { type WatchOptions } from "./follow.ts";
import { type EndedRun, type SucceededRun } from "./run-error.ts";
import { type StartedRun, type StartOptions } from "./start.ts";
export interface RunOptions<Output = unknown> extends StartOptions<Output>, WatchOptions {
    /** Called once the run is stored, which may be long before it begins. */
    onStart?(run: StartedRun): void;
}
/** The ways to start a run, which an agent and a session share. */
export interface Talk {
    /** The run once it has succeeded. Any other end is a `RunError`, or the reason of the signal that cancelled it. */
    run<Output = unknown>(input: string, options?: RunOptions<Output> & {
        throwOnFailure?: true;
    }): Promise<SucceededRun<Output>>;
    run<Output = unknown>(input: string, options: RunOptions<Output> & {
        throwOnFailure: boolean;
    }): Promise<EndedRun<Output>>;
    /** As `run`, but only the answer's text. */
    text(input: string, options?: RunOptions): Promise<string>;
    /** Each event once and in order, across dropped connections. The last is `run.ended`, whatever the status. */
    stream(input: string, options?: RunOptions): AsyncGenerator<RunEvent>;
    /** The text of every model turn as it is written, with a blank line between turns. Throws as `run` does. */
    streamText(input: string, options?: RunOptions): AsyncGenerator<string>;
    /** The run as soon as it is stored. Here a signal ends only the request. */
    start(input: string, options?: StartOptions): Promise<StartedRun>;
}
export declare function createTalk(api: Api, agent: string, fixed?: {
    session?: string;
}): Talk;
