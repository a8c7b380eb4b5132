// Writes agent.schema.json from the schema that the compiler checks with: npm run schema
import { writeFileSync } from "node:fs";
import { agentYamlSchema } from "../src/config/json-schema.ts";
import { agentFormat } from "../src/worker/compiler.ts";

writeFileSync(
  new URL("../schema/agent.schema.json", import.meta.url),
  JSON.stringify(agentYamlSchema(agentFormat), null, 2),
);
