import type { RunEvent } from "../contract/events.ts";
import type { Api } from "./api.ts";
import { type LiveOptions } from "./live.ts";
export type AttachedEvent = RunEvent & {
    run_id: string;
};
/**
 * The events of an agent's runs, each run from its first. The feed tells quickly which runs there are, sweeps of the
 * ledger find those that it missed, and each is read from its own stream, which has the deltas and no gaps.
 */
export declare function attach(api: Api, token: string, agent: string, options: LiveOptions): AsyncGenerator<AttachedEvent>;
