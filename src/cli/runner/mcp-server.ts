import { Client, ProtocolError } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import manifest from "../../../package.json" with { type: "json" };
import { quote, suggest } from "../../config/report.ts";
import { messageOf } from "../../contract/errors.ts";
import { MIB } from "../../contract/limits.ts";
import { type CallResult, RUNNER_LIMITS } from "../../contract/runners.ts";
import { textOfResult } from "../../features/mcp/content.ts";
import { leftOutWarning, listTools } from "../../features/mcp/served-tools.ts";
import type { LocalCall, LocalTool } from "../../sdk/client/runner.ts";
import { printErr } from "../terminal.ts";
import { buildEnv } from "./environment.ts";
import { fingerprintEntry } from "./fingerprint.ts";
import type { McpServer } from "./schema.ts";

const START_TIMEOUT_MS = 60_000;
/** An older server may never respond to the version probe. */
const PROBE_TIMEOUT_MS = 5000;
const MAX_MESSAGE_BYTES = 32 * MIB;

/** A stdio MCP server. If it exits, it is restarted on the next call. */
export class StdioServer {
  readonly #name: string;
  readonly #entry: McpServer;
  #client: Promise<Client> | undefined;

  constructor(name: string, entry: McpServer) {
    this.#name = name;
    this.#entry = entry;
  }

  /** Tools are named SERVER_TOOL. */
  async tools(): Promise<LocalTool[]> {
    const { tools, leftOut } = await listTools(await this.#started());
    if (leftOut.length > 0) printErr(leftOutWarning(this.#name, leftOut));
    const names = tools.map(({ name }) => name);
    const wanted = this.#entry.tools ?? names;
    const missing = wanted.find((name) => !names.includes(name));
    if (missing !== undefined) throw new Error(`it has no tool ${quote(missing)}; ${suggest(missing, names)}`);

    return tools
      .filter(({ name }) => wanted.includes(name))
      .map(({ name, description = "", inputSchema }) => ({
        name: `${this.#name}_${name.replace(/[^\w.-]/g, "_")}`,
        description: description.slice(0, RUNNER_LIMITS.descriptionChars).toWellFormed(),
        input_schema: inputSchema,
        tier: this.#entry.tier,
        fingerprint: fingerprintEntry(this.#entry),
        run: (call) => this.#call(name, call),
      }));
  }

  async close(): Promise<void> {
    await (await this.#client?.catch(() => undefined))?.close();
  }

  async #call(name: string, { input, signal }: LocalCall): Promise<CallResult> {
    let client: Client;
    try {
      client = await this.#started();
    } catch (error) {
      return { status: "error", output: `The MCP server did not start: ${messageOf(error)}` };
    }
    try {
      const timeout = this.#entry.timeout_s * 1000;
      const result = await client.callTool({ name, arguments: input }, { signal, timeout });
      return { status: result.isError ? "error" : "ok", output: textOfResult(result) };
    } catch (error) {
      if (error instanceof ProtocolError) return { status: "error", output: error.message };
      return { status: "unknown", output: `The MCP server did not respond: ${messageOf(error)}.` };
    }
  }

  #started(): Promise<Client> {
    this.#client ??= this.#start().catch((error: unknown) => {
      this.#client = undefined;
      throw error;
    });
    return this.#client;
  }

  async #start(): Promise<Client> {
    const [command = "", ...args] = this.#entry.command;
    const transport = new StdioClientTransport({
      command,
      args,
      cwd: this.#entry.cwd,
      env: buildEnv(this.#entry),
      stderr: "pipe",
      maxBufferSize: MAX_MESSAGE_BYTES,
    });
    transport.stderr?.on("data", (chunk: Buffer) => printErr(`${this.#name}: ${chunk.toString().trimEnd()}`));
    const client = new Client(
      { name: "holdfast-runner", version: manifest.version },
      { versionNegotiation: { mode: "auto", probe: { timeoutMs: PROBE_TIMEOUT_MS } } },
    );
    await client.connect(transport, { timeout: START_TIMEOUT_MS });
    client.onclose = () => {
      this.#client = undefined;
    };
    return client;
  }
}
