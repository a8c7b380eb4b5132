import type { Approval, Decision } from "../contract/approvals.ts";
import type { RunEvent } from "../contract/events.ts";
import type { Api } from "./api.ts";
type Answer = Decision | boolean | undefined;
/** `true` approves, `false` denies and `undefined` leaves it to a person. `signal` says that it is no longer open. */
export type OnApproval = (approval: Approval, context: {
    signal: AbortSignal;
}) => Answer | Promise<Answer>;
interface Options {
    api: Api;
    onApproval: OnApproval;
    signal: AbortSignal;
    onError(error: unknown): void;
}
/** Takes a run's events, and puts its approvals and those of every run below it to `onApproval`, one at a time. */
export declare function createApprover({ api, onApproval, signal, onError }: Options): (event: RunEvent) => void;
export {};
