import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";

/** A schema of zod, or of any library that implements Standard Schema and Standard JSON Schema. */
export interface Schema<Output> {
  readonly "~standard": StandardSchemaV1.Props<unknown, Output> & StandardJSONSchemaV1.Props<unknown, Output>;
}

export type JsonSchema = Record<string, unknown>;

export const isSchema = (value: object): value is Schema<unknown> => "~standard" in value;

/** Uses the schema's input type, which is what a model must write: defaults and transforms apply afterwards. */
export function jsonSchemaOf({ "~standard": standard }: Schema<unknown>): JsonSchema {
  if (!standard?.jsonSchema) {
    throw new TypeError("This schema cannot be converted to JSON Schema. Use zod 4.2 or later, not zod/mini.");
  }
  return standard.jsonSchema.input({ target: "draft-2020-12" });
}

export async function parse<Output>(
  schema: Schema<Output>,
  value: unknown,
): Promise<{ value: Output } | { problem: string }> {
  const result = await schema["~standard"].validate(value);
  return result.issues ? { problem: result.issues.map(describe).join("; ") } : { value: result.value };
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const field = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
  return field ? `${field}: ${message}` : message;
}
