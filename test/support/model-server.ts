import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { chat } from "./model-server/chat.ts";
import { deliver, sendJson } from "./model-server/deliver.ts";
import { messages } from "./model-server/messages.ts";
import { type ListPrice, nanosFor, priceOf } from "./model-server/prices.ts";
import { responses } from "./model-server/responses.ts";
import { createSigner, validateCall } from "./model-server/rules.ts";
import { composeAnswer, readCall } from "./model-server/shapes.ts";
import type { Call, Replier, Reply, Scripted } from "./model-server/types.ts";

export type { Replier, Reply, Scripted };

const ROUTES = new Map([
  ["/v1/messages", { wire: messages, counts: false }],
  ["/v1/messages/count_tokens", { wire: messages, counts: true }],
  ["/v1/responses", { wire: responses, counts: false }],
  ["/v1/responses/input_tokens", { wire: responses, counts: true }],
  ["/v1/chat/completions", { wire: chat, counts: false }],
]);

/** A promise that never settles, to hold or stall a reply until the client hangs up. */
export const never = new Promise<never>(() => {});

/** The reply for each model turn since the user last spoke, so that a repeated request gets the same. The last repeats. */
export const turns =
  (...replies: Reply[]): Replier =>
  (call) =>
    replies[Math.min(call.turn, replies.length - 1)];

/** The reply for each request in order of arrival. The last repeats. */
export const sequence =
  (...replies: Reply[]): Replier =>
  (_, index) =>
    replies[Math.min(index, replies.length - 1)];

/**
 * A model provider on loopback that speaks all three protocols, refuses what real ones refuse, and keeps its own bill.
 * Anthropic's base URL is `url`, and OpenAI's is `${url}/v1`. `prices` adds to the list, by bare model name.
 */
export async function startModelServer(options: { key?: string | null; prices?: Record<string, ListPrice> } = {}) {
  const { key = `sk-test-${randomUUID()}`, prices = {} } = options;
  const signer = createSigner();
  const scripts: Scripted[] = [];
  const unscripted = newScript("", "OK.");

  const server = createServer({ keepAliveTimeout: 600_000, noDelay: true }, (request, response) => {
    answer(request, response).catch((error) => {
      response.destroy();
      // A client may be killed while it sends; anything else is a fault in a test's script, and must be seen.
      if (request.complete) throw error;
    });
  });

  async function answer(request, response) {
    const text = await readText(request);
    const route = ROUTES.get(request.url.split("?")[0]);
    if (!route) return sendJson(response, 404, chat.error({ status: 404, message: `Unknown path ${request.url}` }));
    const { wire, counts } = route;
    if (key !== null && request.headers.authorization !== `Bearer ${key}` && request.headers["x-api-key"] !== key) {
      return sendJson(
        response,
        401,
        wire.error({ status: 401, message: "Incorrect API key", code: "invalid_api_key" }),
      );
    }

    const call = readCall(wire, text, request.headers);
    const script =
      scripts.findLast(({ cue }) => call?.system.includes(cue)) ??
      scripts.findLast(({ cue }) => text.includes(cue)) ??
      unscripted;
    const refuse = (message: string, code?: string) => {
      script.refusals.push(message);
      sendJson(response, 400, wire.error({ status: 400, message, code }));
    };
    if (!call) return refuse("The body is not a request of this protocol");
    const validationError = wire.validate(call.body, counts) ?? validateCall(call, wire) ?? signer.validateCall(call);
    if (validationError) return refuse(validationError);

    const price = priceOf(call.model, prices);
    call.inputTokens = Math.ceil(call.promptBytes / script.bytesPerToken);
    if (counts) {
      script.counts.push(call);
      return sendJson(response, 200, { input_tokens: call.inputTokens });
    }
    if (call.inputTokens > price.contextWindow) {
      return refuse(wire.tooLong(call.inputTokens, price.contextWindow), "context_length_exceeded");
    }

    // An accepted request is billed for its input even if the client disconnects.
    call.nanos = nanosFor(price, { fresh: call.inputTokens });
    call.ended = once(response, "close").then(() => {
      if (call.state === "open") call.state = "hung_up";
    });
    const index = script.calls.push(call) - 1;
    for (const wake of script.waiting.splice(0)) wake();

    const scripted = typeof script.reply === "function" ? await script.reply(call, index) : script.reply;
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (reply.hold) await reply.hold;
    if (call.state !== "open") return;
    const composed = composeAnswer(call, reply, signer);
    await deliver({ response, wire, call, reply, answer: composed, fullNanos: nanosFor(price, composed.usage) });
  }

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    key,
    /** Answers each request that contains `cue`. A cue in the system prompt wins, then the newest script. */
    script(cue: string, reply: Reply | Replier, { bytesPerToken = 4 } = {}): Scripted {
      const script = newScript(cue, reply, bytesPerToken);
      scripts.push(script);
      return script;
    },
    /** Takes the requests that no cue matches, and answers "OK.". */
    unscripted,
    /** Nano-dollars, over all scripts. */
    bill: () => [unscripted, ...scripts].reduce((sum, script) => sum + script.bill(), 0),
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

function newScript(cue: string, reply: Reply | Replier, bytesPerToken = 4): Scripted {
  const calls: Call[] = [];
  const waiting: (() => void)[] = [];
  return {
    cue,
    reply,
    bytesPerToken,
    calls,
    waiting,
    counts: [],
    refusals: [],
    bill: () => calls.reduce((sum, call) => sum + call.nanos, 0),
    async called(count = 1) {
      while (calls.length < count) await new Promise<void>((wake) => waiting.push(wake));
      return calls[count - 1];
    },
  };
}
