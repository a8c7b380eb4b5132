import { type Flow, type Step } from "./step.ts";
/** Each step's output is the next one's input. For more than six, nest. */
export declare function sequence<A, B, C>(...steps: [Step<A, B>, Step<B, C>]): Flow<A, C>;
export declare function sequence<A, B, C, D>(...steps: [Step<A, B>, Step<B, C>, Step<C, D>]): Flow<A, D>;
export declare function sequence<A, B, C, D, E>(...steps: [Step<A, B>, Step<B, C>, Step<C, D>, Step<D, E>]): Flow<A, E>;
export declare function sequence<A, B, C, D, E, F>(...steps: [Step<A, B>, Step<B, C>, Step<C, D>, Step<D, E>, Step<E, F>]): Flow<A, F>;
export declare function sequence<A, B, C, D, E, F, G>(...steps: [Step<A, B>, Step<B, C>, Step<C, D>, Step<D, E>, Step<E, F>, Step<F, G>]): Flow<A, G>;
/** Named steps that take one input. The record gives that input's type, and the mapped type each output's. */
export type Branches<In, Outs> = Record<string, Step<In, unknown>> & {
    [Name in keyof Outs]: Step<In, Outs[Name]>;
};
/** `choose` names a route, which gets the same input. Space round the name is ignored, as models add some. */
export declare function route<In, Outs, Otherwise = never>(choose: Step<In, string>, routes: Branches<In, Outs>, otherwise?: Step<In, Otherwise>): Flow<In, Outs[keyof Outs] | Otherwise>;
export interface IterateOptions<Value> {
    until: Step<Value, boolean>;
    /** Five by default. */
    maxRounds?: number;
}
/** Feeds a step its own output until that passes. It runs at least once. */
export declare function iterate<Value>(step: Step<Value, Value>, options: IterateOptions<Value>): Flow<Value, Value>;
