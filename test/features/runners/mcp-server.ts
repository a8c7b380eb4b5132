// A stdio MCP server, as a runner starts it.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const say = (text) => ({ content: [{ type: "text", text }] });
let total = 0;

serveStdio(() => {
  const server = new McpServer({ name: "tally", version: "1.0.0" });
  const inputSchema = z.object({ amount: z.number() });
  server.registerTool("add", { description: "Adds to the total", inputSchema }, ({ amount }) => {
    total += amount;
    return say(`The total is ${total}.`);
  });
  server.registerTool("refuse", {}, () => ({ ...say("Not today."), isError: true }));
  server.registerTool("crash", {}, () => process.exit(1));
  server.registerTool("unlisted", {}, () => say("Never offered."));
  return server;
});
