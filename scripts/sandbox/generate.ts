// Writes the sandbox's engine. Run it after updating QuickJS: `npm run sandbox`.
import { writeFileSync } from "node:fs";
import { meteredEngine } from "./meter.ts";

writeFileSync(new URL("../../src/features/sandbox/quickjs.wasm", import.meta.url), await meteredEngine());
