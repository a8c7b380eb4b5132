import { checkOrigin, type RouteHandlers } from "../../core/index.ts";

export const mcpRoutes: RouteHandlers = {
  "POST /mcp": async (call) => {
    const request = call.req.raw;
    // The protocol asks for this, against DNS rebinding.
    await checkOrigin(call.platform, request);
    const { serveMcp } = await import("./mcp-server.ts");
    return serveMcp(call, request);
  },
};
