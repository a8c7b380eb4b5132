import * as z from "zod";
import { LIMITS } from "./limits.ts";

export const AgentName = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9_-]{0,62}$/,
    "an agent's name is 1 to 63 of a-z, 0-9, - and _, and starts with a letter or digit",
  );

export const SecretName = z
  .string()
  .regex(
    /^[A-Za-z_][A-Za-z0-9_]{0,127}$/,
    "a secret's name is 1 to 128 letters, digits and _, and cannot start with a digit",
  );

export const SessionName = z
  .string()
  .min(1)
  .max(256)
  .regex(/^[^\p{Cc}\p{Surrogate}]*$/u, "a session's name cannot contain control characters")
  .refine((name) => name !== "." && name !== "..", "use a name other than . or .., which cannot appear in a URL");
export const ModelName = z.string().regex(/^\S{1,200}$/, "a model is NAME or PROVIDER/NAME, without spaces");
export const OutputTokens = z.int().min(1).max(1_000_000);
export const Cap = z.number().min(0).max(LIMITS.capUsd);
export const Dollars = z.number().describe("US dollars, exact to 1e-9");
export const Time = z.string().describe("ISO 8601, UTC");
export const HttpUrl = z.url({ protocol: /^https?$/ }).max(2000);

export const TimeZone = z.string().refine((timeZone) => {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}, "not an IANA time zone; write it like Europe/Paris");

export const Scope = z.enum(["read", "run", "write", "approve", "runner", "admin"]);
export type Scope = z.infer<typeof Scope>;

export const ErrorObject = z
  .object({ code: z.string(), message: z.string(), details: z.unknown().optional() })
  .meta({ id: "Error" });
export type ErrorObject = z.infer<typeof ErrorObject>;

export const PageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(LIMITS.pageSize).default(100),
  cursor: z.string().max(2000).optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;

export const pageOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next_cursor: z.string().nullable() });

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export const Deleted = z.object({ deleted: z.literal(true) });
export const Paused = z.object({ paused: z.boolean() });
