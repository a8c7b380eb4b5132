import type { RawRouteHandlers, RouteHandlers } from "../../core/index.ts";
import { mcpRoutes } from "./mcp.ts";
import { openAiRoutes } from "./openai.ts";
import { openAiError } from "./openai-errors.ts";
import { uiChatRoutes } from "./ui-chat.ts";
import { vaultRoutes } from "./vault.ts";

export const routes: RouteHandlers = { ...openAiRoutes, ...mcpRoutes, ...uiChatRoutes, ...vaultRoutes };

export const rawRoutes: RawRouteHandlers = {
  // This is how a client of the 2025 protocol learns that there is no session to listen to or to end.
  "ALL /mcp": () => {
    const error = { code: -32000, message: "This MCP server keeps no sessions, and takes only POST." };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 405, headers: { allow: "POST" } });
  },
};

export const errorFormats = { "/v1/models/*": openAiError, "/v1/chat/completions": openAiError };
