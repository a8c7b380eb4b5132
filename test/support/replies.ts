import { turns } from "./model-server.ts";

/** A model turn that calls one tool. */
export const calling = (name, input = {}) => ({ calls: [{ name, input }] });

/** Calls one tool, and then answers with its result. */
export const relaying = (name, input) => (call) => (call.turn === 0 ? calling(name, input) : call.results.at(-1));

/** A model that never stops calling tools. */
export const endlessToolCalls = (fields = {}) => turns({ ...calling("read_file", { path: "agent.yaml" }), ...fields });

/** An answer that uses its whole output limit but for one token, and so costs nearly its hold. */
export const expensive = ({ limit }) => ({ text: "OK.", usage: { output: limit - 1 } });
