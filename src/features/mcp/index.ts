import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { McpServers } from "./servers.ts";

export const mcp: Feature = {
  keys,
  attach({ kv, now, platform: { fetch, secrets } }) {
    const servers = new McpServers({ kv, now, fetch, readSecret: (name) => secrets.read(name) });
    return {
      refreshTools: (spec) => servers.refresh(spec),
      tools: (spec) => servers.tools(spec),
      onConfigured: (spec) => servers.catalog.keepOnly(spec.mcp_servers),
      onEnded: (run) => servers.endSessions(run.head.id),
      erase: () => servers.catalog.keepOnly({}),
    };
  },
};

export type { McpServerSpec } from "./config.ts";
export { connect } from "./connect.ts";
export { toListing } from "./listing.ts";
