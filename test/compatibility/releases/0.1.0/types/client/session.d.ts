import type { Run } from "../contract/runs.ts";
import type { ForkRequest, Session, SessionDetail, SessionPatch } from "../contract/sessions.ts";
import type { Api } from "./api.ts";
import { type Talk } from "./talk.ts";
/** A conversation. It is made on first use, and its runs go one at a time. */
export interface SessionHandle extends Talk {
    readonly agent: string;
    readonly name: string;
    /** Its usage and cost, and its latest run. */
    read(): Promise<SessionDetail>;
    /** Newest first. */
    runs(): AsyncGenerator<Run>;
    configure(settings: SessionPatch): Promise<Session>;
    fork(name: string, options?: Omit<ForkRequest, "name">): Promise<SessionHandle>;
    delete(): Promise<void>;
}
export declare function createSession(api: Api, agent: string, name: string): SessionHandle;
