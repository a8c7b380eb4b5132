import * as z from "zod";
import type { AgentFormat } from "./format.ts";
import { Extends } from "./inherit.ts";

/** The schema of agent.yaml, for editors. What it cannot express, such as cron syntax, is left to the compiler. */
export function agentYamlSchema({ schema }: AgentFormat): Record<string, unknown> {
  const written = schema.extend({ extends: Extends }).meta({ title: "Holdfast agent.yaml" });
  return z.toJSONSchema(written, { io: "input", unrepresentable: "any", target: "draft-7", override: allowShorthand });
}

/** A rule or a condition may be written as a single value. zod expands that first, so its schema omits the form. */
function allowShorthand({ zodSchema, jsonSchema }: { zodSchema: unknown; jsonSchema: Record<string, unknown> }): void {
  const isExpanded = zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform;
  if (isExpanded && jsonSchema.type === "object") jsonSchema.type = ["object", "string", "number", "boolean", "null"];
}
