// Cloudflare's Think, with its persistence and recovery. Like the floor it has no token, cap or ledger.
import { createAnthropic } from "@ai-sdk/anthropic";
import { Think } from "@cloudflare/think";
import { routeAgentRequest } from "agents";
import { tool } from "ai";
import { z } from "zod";
import { type Emit, eventResponse } from "../event-response.ts";
import { INSTRUCTIONS, MAX_OUTPUT_TOKENS, MODEL, NOTE } from "../task.ts";

export interface Env {
  ANTHROPIC_API_KEY: string;
  ANTHROPIC_BASE_URL: string;
}

export class Peer extends Think<Env> {
  readonly #model = createAnthropic({
    apiKey: this.env.ANTHROPIC_API_KEY,
    baseURL: `${this.env.ANTHROPIC_BASE_URL}/v1`,
  })(MODEL);
  readonly #tools = {
    read_file: tool({
      description: "Reads a text file in your folder.",
      inputSchema: z.object({ path: z.string() }),
      execute: () => NOTE.text,
    }),
  };

  override getModel() {
    return this.#model;
  }

  override getSystemPrompt() {
    return INSTRUCTIONS;
  }

  override getTools() {
    return this.#tools;
  }

  /** Hiding its built-in tools and switching off its telemetry both make it faster. */
  override beforeTurn() {
    return { activeTools: ["read_file"], maxOutputTokens: MAX_OUTPUT_TOKENS, telemetry: { isEnabled: false } };
  }

  override async onRequest(request: Request): Promise<Response> {
    const { input } = await request.json<{ input: string }>();
    if (request.url.endsWith("/runs")) return eventResponse((emit) => this.#stream(input, emit));
    if (request.url.endsWith("/submit")) await this.runTurn({ mode: "submit", input });
    if (request.url.endsWith("/clear")) await this.clearMessages();
    return new Response();
  }

  #stream(input: string, emit: Emit): Promise<void> {
    let output = "";
    return this.runTurn({
      mode: "stream",
      input,
      callback: {
        onStart() {},
        onEvent(json) {
          const chunk = JSON.parse(json);
          if (chunk.type === "tool-output-available") emit("tool.ended", chunk);
          if (chunk.type !== "text-delta") return;
          output += chunk.delta;
          emit("text.delta", { text: chunk.delta });
        },
        onDone: () => emit("run.ended", { status: "succeeded", output }),
        onError: (error) => emit("run.ended", { status: "failed", error }),
      },
    });
  }
}

export default {
  fetch: async (request, env) =>
    (await routeAgentRequest(request, env, { prefix: "think" })) ?? new Response(null, { status: 404 }),
} satisfies ExportedHandler<Env>;
