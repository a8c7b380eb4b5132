import { checkOrigin, type RawRouteHandlers, type RouteHandlers } from "../../core/index.ts";
import { openAiRoutes } from "./openai.ts";
import { openAiError } from "./openai-reply.ts";
import { uiChatRoutes } from "./ui-chat.ts";
import { vaultRoutes } from "./vault.ts";

export const routes: RouteHandlers = {
  ...openAiRoutes,
  ...uiChatRoutes,
  ...vaultRoutes,
  "POST /mcp": async (call) => {
    const request = call.req.raw;
    // The protocol asks for this, against DNS rebinding.
    await checkOrigin(call.platform, request);
    const { serveMcp } = await import("./mcp-server.ts");
    return serveMcp(call, request);
  },
};

export const rawRoutes: RawRouteHandlers = {
  // A 405 tells a client of the 2025 protocol that there is no session to listen to or to end.
  "ALL /mcp": () => {
    const error = { code: -32000, message: "This MCP server keeps no sessions, and takes only POST." };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 405, headers: { allow: "POST" } });
  },
};

export const errorFormats = { "/v1/models/*": openAiError, "/v1/chat/completions": openAiError };
