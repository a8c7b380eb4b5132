import { createHash } from "node:crypto";
import stringify from "fast-json-stable-stringify";
import type { Command, McpServer } from "./schema.ts";

/** Ties an approval to an entry in the runner file, without revealing the entry to the server. */
export const fingerprintEntry = (entry: Command | McpServer): string =>
  createHash("sha256").update(stringify(entry)).digest("hex");
