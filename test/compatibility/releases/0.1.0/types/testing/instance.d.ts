export interface Instance {
    url: string;
    token: string;
    /** Ends it, and deletes its data. */
    stop(): Promise<void>;
}
export declare function startInstance(): Promise<Instance>;
