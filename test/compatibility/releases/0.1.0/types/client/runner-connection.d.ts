import type { CallResult, OfferedTool, RunnerCall, Ticket } from "../contract/runners.ts";
export interface LocalCall extends RunnerCall {
    /** Aborted when the run is cancelled or the connection is lost. */
    signal: AbortSignal;
}
export interface LocalTool extends OfferedTool {
    /** It must check its own input. If it throws, the outcome is unknown. */
    run(call: LocalCall): Promise<CallResult>;
}
interface ConnectionOptions {
    address: string;
    ticket: Ticket;
    tools: LocalTool[];
    signal: AbortSignal;
    onOpen(): void;
}
/** Answers calls over one WebSocket. When that ends it aborts them, as nobody would hear their results, and says why. */
export declare function serveConnection({ address, ticket, tools, signal, onOpen }: ConnectionOptions): Promise<string>;
export {};
