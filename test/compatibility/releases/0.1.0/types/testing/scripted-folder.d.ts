import type { CommitRequest } from "../contract/agents.ts";
/** A model turn: its text, its tool calls, or both. `{{input}}` and `{{result}}` are filled in. */
export type Turn = string | {
    text?: string;
    calls?: {
        name: string;
        input?: Record<string, unknown>;
    }[];
};
export interface Reply {
    /** A phrase in the latest user message, or several of which any will do. Without it the reply always matches. */
    when?: string | string[];
    /** One for each model turn since that message; the last repeats. */
    turns: Turn[];
}
export interface Folder {
    /** The agent's folder. It is only read. */
    dir?: string;
    /** Keys of agent.yaml, in place of the folder's. */
    config?: Record<string, unknown>;
    /** The first that matches is played. */
    replies: Reply[];
}
export declare const scriptedModel: (agent: string) => string;
/** A folder's files, with every model that its agent.yaml names replaced by the script. */
export declare function scriptedFiles(agent: string, { dir, config, replies }: Folder): CommitRequest["files"];
