import { z } from "zod";

export const McpServers = z.record(z.string(), z.strictObject({})).default({});
