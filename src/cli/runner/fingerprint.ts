import { createHash } from "node:crypto";
import stringify from "fast-json-stable-stringify";
import type { Command, McpServer } from "./schema.ts";

/** Lets an approval bind an entry of the file without Holdfast learning what the entry says. */
export const fingerprintOf = (entry: Command | McpServer): string =>
  createHash("sha256").update(stringify(entry)).digest("hex");
