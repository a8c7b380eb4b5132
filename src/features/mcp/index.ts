import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { mcpHooks } from "./servers.ts";

export const mcp: Feature = { keys, attach: mcpHooks };

export type { McpServerSpec } from "./config.ts";
export { connect } from "./connect.ts";
export { toListing } from "./listing.ts";
