import type { AgentHooks } from "../../core/hooks.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { McpServers } from "./servers.ts";

export function wireMcp({ ctx, runtime: { now, fetch, secrets } }: Kit): AgentHooks {
  const servers = new McpServers({ kv: ctx.storage.kv, now, fetch, readSecret: (name) => secrets.read(name) });
  return {
    refreshTools: (spec) => servers.refresh(spec),
    tools: (spec) => servers.tools(spec),
    onConfigured: (spec) => servers.catalog.keepOnly(spec.mcp_servers),
    onEnded: (run) => servers.endSessions(run.head.id),
    erase: () => servers.catalog.keepOnly({}),
  };
}
