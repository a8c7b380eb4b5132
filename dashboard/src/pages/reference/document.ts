// The subset of OpenAPI 3.1 that the Worker's document uses.

export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

export type Schemas = Record<string, Schema>;
export type Content = Record<string, { schema?: Schema }>;

export interface Operation {
  tags: string[];
  summary: string;
  description: string;
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface ApiDocument {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Schemas };
}

export interface Field {
  name: string;
  schema: Schema;
  isRequired: boolean;
}

const nameOf = ($ref: string) => $ref.slice($ref.lastIndexOf("/") + 1);

export function typeOf(schema: Schema): string {
  const { $ref, type = "any", items, anyOf, oneOf } = schema;
  if ($ref) return nameOf($ref);
  const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
  const choices =
    values?.map((value) => JSON.stringify(value)) ??
    (anyOf ?? oneOf)?.map(typeOf) ??
    [type].flat().map((name) => (name === "array" && items ? `list of ${typeOf(items)}` : name));
  return [...new Set(choices)].join(" | ");
}

/** The fields of an object, of a list's items, or of a map's values. A field missing from any variant is optional. */
export function fieldsOf(schema: Schema, schemas: Schemas): Field[] {
  const { $ref, items, additionalProperties, properties, required = [] } = schema;
  const inside = (inner: Schema) => fieldsOf(inner, schemas);
  if ($ref) return inside(schemas[nameOf($ref)] ?? {});
  if (items) return inside(items);
  if (!properties && typeof additionalProperties === "object") return inside(additionalProperties);

  const direct = Object.entries(properties ?? {}).map(([name, inner]) => ({
    name,
    schema: inner,
    isRequired: required.includes(name),
  }));
  const alternatives = (schema.anyOf ?? schema.oneOf ?? []).map(inside).filter((fields) => fields.length > 0);
  const merged = [...Map.groupBy(alternatives.flat(), ({ name }) => name)].map(([name, variants]) => ({
    name,
    schema: { anyOf: variants.map((variant) => variant.schema), description: variants[0]?.schema.description },
    isRequired: variants.length === alternatives.length && variants.every(({ isRequired }) => isRequired),
  }));
  return [...direct, ...merged];
}
