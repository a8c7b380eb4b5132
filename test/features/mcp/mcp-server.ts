import { randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { listen } from "../../support/loopback.ts";

/**
 * A server built with the official package. `tools` maps a name to a function of `{text}` and the session's own state.
 * With `sessions` it speaks the protocol of 2025, and keeps one for each client. `fault` may answer a request first.
 */
export async function startMcpServer(
  tools,
  { sessions = false, forgotten = { status: 404, text: "No such session" } } = {},
) {
  function build() {
    const server = new McpServer({ name: "test", version: "1.0.0" });
    const state = { calls: 0 };
    for (const [name, run] of Object.entries(tools)) {
      const inputSchema = z.object({ text: z.string().optional() });
      server.registerTool(
        name,
        { description: `Does ${name}`, inputSchema, annotations: { readOnlyHint: true } },
        async (input) => {
          const result = await run(input, state);
          return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
        },
      );
    }
    return server;
  }

  const open = new Map();
  async function inSession(request) {
    const id = request.headers.get("mcp-session-id");
    if (id) return open.get(id)?.handleRequest(request) ?? new Response(forgotten.text, forgotten);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void open.set(id, transport),
      onsessionclosed: (id) => void open.delete(id),
    });
    await build().connect(transport);
    return transport.handleRequest(request);
  }

  const handle = sessions ? inSession : createMcpHandler(build).fetch;
  const mcp = { url: "", open, requests: [], fault: (_method, _response, _id?) => false };
  const server = await listen(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const body = method === "POST" ? await buffer(incoming) : undefined;
    const { method: name, id } = body ? JSON.parse(body) : { method };
    mcp.requests.push({ name, headers });
    if (mcp.fault(name, outgoing, id)) return;
    const response = await handle(new Request(mcp.url, { method, headers, body }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  });
  onTestFinished(server.close);
  return Object.assign(mcp, {
    url: `${server.url}/mcp`,
    count: (name) => mcp.requests.filter((request) => request.name === name).length,
  });
}
