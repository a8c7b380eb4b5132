export { type AskOptions, ask } from "./ask.ts";
export { failsWhen, fallback, type RetryOptions, retry } from "./failure.ts";
export { type IterateOptions, iterate, route, sequence } from "./order.ts";
export { type Context, type Flow, FlowError, type Step } from "./step.ts";
export { map, parallel } from "./together.ts";
