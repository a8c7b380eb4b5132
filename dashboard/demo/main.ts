import { parseArgs } from "node:util";
import { startDemo } from "./start.ts";

const { port } = parseArgs({ options: { port: { type: "string", default: "0" } } }).values;

console.log("Running the examples on their scripts…");
const { url, token } = await startDemo(Number(port));
console.log(`
The demo is ready. Its prices are made up, and its state is thrown away when Ctrl-C stops it.

  ${url}/app/#token=${token}
`);
