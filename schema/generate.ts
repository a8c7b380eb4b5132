// Writes agent.schema.json from the schema that the compiler checks with: npm run schema
import { writeFileSync } from "node:fs";
import { agentYamlSchema } from "../src/spec/json-schema.ts";

writeFileSync(new URL("agent.schema.json", import.meta.url), JSON.stringify(agentYamlSchema(), null, 2));
