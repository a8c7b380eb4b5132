import { foreignOrigin, isAllowed, originRefused } from "../../core/http/origins.ts";
import { type App, route } from "../../worker/http/route.ts";

export function mcpRoutes(app: App): void {
  route(app, "POST /mcp", async (call) => {
    const request = call.context.req.raw;
    // The protocol asks for this, against DNS rebinding.
    const origin = foreignOrigin(request);
    if (origin !== undefined && !(await isAllowed(call.env, origin))) throw originRefused(origin);
    const { serveMcp } = await import("./mcp-server.ts");
    return serveMcp(call, request);
  });

  // This is how a client of the 2025 protocol learns that there is no session to listen to or to end.
  app.all("/mcp", () => {
    const error = { code: -32000, message: "This MCP server keeps no sessions, and takes only POST." };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 405, headers: { allow: "POST" } });
  });
}
