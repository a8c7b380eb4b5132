import { type AgentHandle, type Client, type RunEvent } from "../client/index.ts";
import type { ModelCall } from "../contract/runs.ts";
import { type Instance } from "./instance.ts";
import { type Folder } from "./scripted-folder.ts";
export type { Reply, Turn } from "./scripted-folder.ts";
export interface TestAgentOptions extends Folder {
    /** Dollars a million tokens; 1 and 5 by default. Four bytes count as a token. */
    price?: {
        input: number;
        output: number;
    };
}
export interface TestHoldfast extends Instance {
    /** With the admin's token. */
    client: Client;
    /** Commits an agent whose model plays these replies. Its tools, gates and caps are real. */
    agent(name: string, options: TestAgentOptions): Promise<AgentHandle>;
    /** A run's model calls, earliest first, each with its request and its cost. */
    calls(run: {
        id: string;
    }): Promise<ModelCall[]>;
    /** All of a run's events, so it waits for the end. */
    events(run: {
        id: string;
    }): Promise<RunEvent[]>;
    /** Today's dollars, of one agent or of all. */
    spent(agent?: {
        name: string;
    }): Promise<number>;
}
/** The real Worker in workerd, on a free port of loopback, with no data and no provider's key. */
export declare function startHoldfast(): Promise<TestHoldfast>;
