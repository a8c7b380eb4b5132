// The least that an agent on Workers can do: no token, cap, ledger, validation or recovery.
import { DurableObject } from "cloudflare:workers";
import Anthropic from "@anthropic-ai/sdk";
import { type Emit, eventResponse } from "../event-response.ts";
import { INSTRUCTIONS, MAX_OUTPUT_TOKENS, MODEL, NOTE } from "../task.ts";

export interface Env {
  FLOOR: DurableObjectNamespace<Floor>;
  ANTHROPIC_API_KEY: string;
  ANTHROPIC_BASE_URL: string;
}

const MAX_TURNS = 25;
const READ_FILE: Anthropic.Tool = {
  name: "read_file",
  description: "Reads a text file in your folder.",
  input_schema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

export class Floor extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql;
  readonly #sessions = new Map<string, Anthropic.MessageParam[]>();
  readonly #client = new Anthropic({
    apiKey: this.env.ANTHROPIC_API_KEY,
    baseURL: this.env.ANTHROPIC_BASE_URL,
    openTelemetry: false,
  });

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    this.#sql.exec("create table if not exists steps (id integer primary key, data text)");
    this.#sql.exec("create table if not exists files (path text primary key, text text)");
    this.#sql.exec("insert or ignore into files values (?, ?)", NOTE.path, NOTE.text);
  }

  /** One row: a step, or a webhook's delivery. */
  store(data: string): void {
    this.#sql.exec("insert into steps (data) values (?)", data);
  }

  override async fetch(request: Request): Promise<Response> {
    const { input, session } = await request.json<{ input: string; session?: string }>();
    const messages = (session && this.#sessions.get(session)) || [];
    if (session) this.#sessions.set(session, messages);
    return eventResponse((emit) => this.#run(input, messages, emit));
  }

  async #run(input: string, messages: Anthropic.MessageParam[], emit: Emit): Promise<void> {
    const append = (...step: Anthropic.MessageParam[]) => {
      this.store(JSON.stringify(step));
      messages.push(...step);
    };
    append({ role: "user", content: [{ type: "text", text: input }] });

    for (let turn = 0; turn < MAX_TURNS; turn++) {
      const { text, call } = await this.#ask(messages, emit);
      if (!call) {
        append({ role: "assistant", content: text });
        return emit("run.ended", { status: "succeeded", output: text });
      }
      const file = this.#sql.exec<{ text: string }>("select text from files where path = ?", call.input.path).one();
      append(
        { role: "assistant", content: [call] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: file.text }] },
      );
      emit("tool.ended", { id: call.id, output: file.text });
    }
  }

  /** On the SDK's raw stream, which is cheaper than its `stream()` helper. */
  async #ask(messages: Anthropic.MessageParam[], emit: Emit) {
    const events = await this.#client.messages.create({
      model: MODEL,
      max_tokens: MAX_OUTPUT_TOKENS,
      system: INSTRUCTIONS,
      tools: [READ_FILE],
      messages,
      stream: true,
    });
    let text = "";
    let json = "";
    let use: Anthropic.ToolUseBlock | undefined;
    for await (const event of events) {
      if (event.type === "content_block_start" && event.content_block.type === "tool_use") use = event.content_block;
      if (event.type !== "content_block_delta") continue;
      if (event.delta.type === "input_json_delta") json += event.delta.partial_json;
      if (event.delta.type === "text_delta") {
        text += event.delta.text;
        emit("text.delta", { text: event.delta.text });
      }
    }
    if (!use) return { text };
    const input: { path: string } = JSON.parse(json);
    return { text, call: { ...use, input } };
  }
}

export default {
  async fetch(request, env) {
    const floor = env.FLOOR.getByName(request.url.split("/").at(-2) ?? "");
    if (request.url.endsWith("/runs")) return floor.fetch(request);
    await floor.store(await request.text());
    return Response.json({}, { status: 202 });
  },
} satisfies ExportedHandler<Env>;
