// Stands in for `holdfast dev --json`, with faulty-worker.ts as the entry point.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { launch } from "../../src/cli/dev/launch.ts";
import { readVariables, secretsFor } from "../../src/cli/dev/variables.ts";

const { port, state } = parseArgs({
  options: { port: { type: "string" }, state: { type: "string" } },
  strict: false,
}).values;
const { CHECKPOINTS_URL = "" } = process.env;
const given = readVariables();

process.on("disconnect", () => process.exit(1));
const { url } = await launch({
  port: Number(port),
  state,
  main: join(import.meta.dirname, "faulty-worker.ts"),
  variables: () => ({ ...given, ...secretsFor(state, given), CHECKPOINTS_URL }),
});
console.log(JSON.stringify({ url }));
