interface Producer<Value> {
    /** Settles once the value has been taken, so a producer that awaits it keeps to the reader's pace. */
    send(value: Value): Promise<void>;
    /** How many values wait to be taken. */
    backlog(): number;
    /** Ends the reader's loop with this error. */
    fail(error: unknown): void;
    /** Aborted once the reader's loop is over, for whatever reason. */
    signal: AbortSignal;
}
/** Turns any number of producers into one iterator. It starts with the first read, and ends quietly on `until`. */
export declare function channel<Value>(start: (producer: Producer<Value>) => Promise<void>, until?: AbortSignal): AsyncGenerator<Value>;
export {};
