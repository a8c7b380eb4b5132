/** The real Worker as a later release might be: with one more migration of the agents, which also moves data. */
import "./next-migration.ts";

export * from "../../src/index.ts";
export { default } from "../../src/index.ts";
