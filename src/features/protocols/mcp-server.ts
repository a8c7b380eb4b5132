import {
  type CallToolResult,
  createMcpHandler,
  isJSONRPCResponse,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import { EventSourceParserStream } from "eventsource-parser/stream";
import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import type { AgentSummary } from "../../contract/agents.ts";
import { AgentName, type ErrorObject, SessionName } from "../../contract/fields.ts";
import { protocolEndpoints } from "../../contract/protocols.ts";
import { Input } from "../../contract/runs.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { authorizeFor, readBytes, STREAM_HEADERS, toFailure } from "../../core/index.ts";
import { allAgents, type CallerContext, startProtocolRun } from "./start.ts";
import { failureOfRun, outcomeOf, type WatchEvent, watch } from "./watch.ts";

const EVENT_STREAM = STREAM_HEADERS["content-type"];

const Arguments = z.strictObject({
  input: Input.describe("What the agent is to do. It sees nothing else of your conversation"),
  session: SessionName.optional().describe("Any name. Calls with the same one continue a conversation"),
});

const INPUT_SCHEMA = {
  type: "object",
  properties: Object.fromEntries(
    Object.entries(Arguments.shape).map(([name, { description = "" }]) => [name, { type: "string", description }]),
  ),
  required: ["input"],
  additionalProperties: false,
} satisfies Tool["inputSchema"];

/** Serves either protocol version. Each request gets its own server, which sees only what its token may see. */
export async function serveMcp(call: CallerContext, request: Request): Promise<Response> {
  const body = await readBytes(request, protocolEndpoints["POST /mcp"].maxBodyBytes);
  // The library answers 406 unless a client lists both types, which many do not.
  const headers = new Headers(request.headers);
  headers.set("accept", `application/json, ${EVENT_STREAM}`);
  const response = await createMcpHandler(() => serverFor(call)).fetch(new Request(request, { body, headers }));
  if (!response.body || !response.headers.get("content-type")?.startsWith(EVENT_STREAM)) return response;
  if (!request.headers.get("accept")?.toLowerCase().includes(EVENT_STREAM)) return asJson(response.body);
  for (const [name, value] of Object.entries(STREAM_HEADERS)) response.headers.set(name, value);
  return response;
}

/** The replies in a stream, without its notifications. There are several only for a batch. */
async function asJson(stream: ReadableStream<Uint8Array>): Promise<Response> {
  const replies: unknown[] = [];
  for await (const { data } of stream.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())) {
    const message: unknown = data ? JSON.parse(data) : undefined;
    if (isJSONRPCResponse(message)) replies.push(message);
  }
  return Response.json(replies.length === 1 ? replies[0] : replies);
}

function serverFor(call: CallerContext): McpServer {
  const mcp = new McpServer({ name: "holdfast", version: manifest.version });
  // Handlers in place of `registerTool`, so that a call does not list every agent first.
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler("tools/list", async () => ({ tools: (await allAgents(call)).map(toolOf) }));
  mcp.server.setRequestHandler("tools/call", ({ params }, context) =>
    callAgent(call, params, context).catch((error: unknown) => {
      if (error instanceof ProtocolError) throw error;
      const refusal = toFailure(error);
      if (refusal.code === "not_found" || refusal.code === "forbidden") throw unknownTool(refusal.message);
      return failed(refusal);
    }),
  );
  return mcp;
}

const toolOf = ({ name, description }: AgentSummary): Tool => ({
  name,
  description: description || `Gives a task to the agent ${name}, and returns its answer.`,
  inputSchema: INPUT_SCHEMA,
});

async function callAgent(
  call: CallerContext,
  { name, arguments: args = {} }: { name: string; arguments?: object },
  { mcpReq }: ServerContext,
): Promise<CallToolResult> {
  if (!AgentName.safeParse(name).success) throw unknownTool("No agent has that name. tools/list lists them.");
  authorizeFor(call.caller, name);
  // Clients, and models in strict mode, fill in the arguments that they have no value for.
  const filled = Object.entries(args).filter(([key, value]) => key === "input" || !isBlank(value));
  const started = await startProtocolRun(call, name, parseOrThrow(Arguments, Object.fromEntries(filled)));

  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  async function report({ event }: WatchEvent): Promise<void> {
    if (progressToken === undefined || event.endsWith(".delta")) return;
    const params = { progressToken, progress: ++progress, message: event };
    await mcpReq.notify({ method: "notifications/progress", params });
  }

  const { run, blocker } = await outcomeOf(watch(call.platform, started), report);
  const _meta = { "holdfast/run_id": started.id };
  if (blocker) return { ...failed(blocker), _meta };
  if (run.status !== "succeeded") return { ...failed(failureOfRun(run)), _meta };
  return { content: [{ type: "text", text: run.output ?? "" }], _meta };
}

const isBlank = (value: unknown) => value === null || (typeof value === "string" && value.trim() === "");

const unknownTool = (message: string) => new ProtocolError(ProtocolErrorCode.InvalidParams, message);

const failed = ({ code, message }: ErrorObject): CallToolResult => ({
  isError: true,
  content: [{ type: "text", text: `${code}: ${message}` }],
});
