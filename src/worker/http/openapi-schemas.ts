import * as z from "zod";

/** A document's named schemas. OpenAPI 3.1 takes JSON Schema as zod writes it, but keeps definitions in one place. */
export class Components {
  readonly schemas: Record<string, object> = {};
  #count = 0;

  /** The schema of what is sent to us, or by us. A field with a default differs in the two, so they share no name. */
  schemaOf(schema: z.core.$ZodType, io: "input" | "output"): object {
    const position = this.#count++;
    // Zod makes up a name for a schema that contains itself, and makes up the same one each time.
    const nameOf = (id: string) => (id.startsWith("__") ? `Inner${position}${id}` : io === "input" ? `${id}Input` : id);
    // Wrapped, so that a named schema is a reference at the top too.
    const written = z.toJSONSchema(z.object({ schema }), {
      io,
      unrepresentable: "any",
      override({ jsonSchema }) {
        // A reply may gain fields.
        if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        // Few tools read `prefixItems`, and `maxItems` already closes a tuple.
        if (jsonSchema.items === false && jsonSchema.prefixItems) {
          jsonSchema.items = { anyOf: jsonSchema.prefixItems.filter((item) => typeof item === "object") };
          delete jsonSchema.prefixItems;
        }
      },
    });
    const { properties, $defs = {} } = JSON.parse(JSON.stringify(written), (key, value) =>
      key === "$ref" && typeof value === "string"
        ? `#/components/schemas/${nameOf(value.replace("#/$defs/", ""))}`
        : value,
    );
    for (const [id, definition] of Object.entries<object>($defs)) this.schemas[nameOf(id)] = definition;
    return properties.schema;
  }
}
