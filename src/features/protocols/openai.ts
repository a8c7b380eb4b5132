import { AppendOnlyText } from "../../contract/append-only-text.ts";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { AgentName, type ErrorObject } from "../../contract/fields.ts";
import type { Completion } from "../../contract/openai.ts";
import type { Run } from "../../contract/runs.ts";
import { agentOf, authorizeFor, idempotencyKey, type RouteHandlers } from "../../core/index.ts";
import { dataStream } from "./data-stream.ts";
import { errorBody, openAiError, Reply } from "./openai-reply.ts";
import { toProtocolRequest } from "./openai-request.ts";
import { offerOf } from "./openai-tools.ts";
import { allAgents, type CallerContext, type StartedRun, startProtocolRun } from "./start.ts";
import { failureOfRun, outcomeOf, type WatchEvent, watch } from "./watch.ts";

export const openAiRoutes: RouteHandlers = {
  "GET /v1/models": async (call) => ({ object: "list" as const, data: (await allAgents(call)).map(modelOf) }),

  "GET /v1/models/{model}": async (call) =>
    modelOf(await agentOf(call.platform, agentNamed(call, call.params.model)).describe()),

  "POST /v1/chat/completions": async (call) => {
    const { platform, body, req } = call;
    const agent = agentNamed(call, body.model);
    const offer = offerOf(body);
    async function start(withOlderFiles: boolean) {
      const { runInput, aliases } = await toProtocolRequest(platform, body, { offer, withOlderFiles });
      return { aliases, started: await startProtocolRun(call, agent, runInput, { key: idempotencyKey(req) }) };
    }
    // Some errors appear only once the files are read, such as too many PDF pages in total.
    const { started, aliases } = await start(true).catch((error: unknown) => {
      if (isHoldfastError(error) && error.message.startsWith("attachments:")) return start(false);
      throw error;
    });
    const events = watch(platform, started, { streams: body.stream === true });
    const reply = new Reply(offer, aliases, [body.stop ?? []].flat());
    if (body.stream)
      return streamed(started, events, { reply, withUsage: body.stream_options?.include_usage === true });

    const { run, blocker } = await outcomeOf(events, (item) => reply.add(item));
    if (blocker) return openAiError(blocker);
    const choice = reply.choiceFor(run);
    if (!choice) return openAiError(failureOfRun(run));
    return {
      ...headOf(started),
      object: "chat.completion" as const,
      choices: [{ index: 0, logprobs: null, ...choice }],
      usage: usageOf(run),
    };
  },
};

function agentNamed({ caller }: CallerContext, model: string): string {
  if (!AgentName.safeParse(model).success)
    throw new HoldfastError("not_found", "`model` must be the name of an agent. GET /v1/models lists them.");
  authorizeFor(caller, model);
  return model;
}

const modelOf = ({ name }: { name: string }) => ({
  id: name,
  object: "model" as const,
  created: 0,
  owned_by: "holdfast",
});

const headOf = ({ id, agent }: StartedRun) => ({ id, created: Math.floor(Date.now() / 1000), model: agent });

const usageOf = ({ usage, cost_usd }: Run): Completion["usage"] => ({
  prompt_tokens: usage.input_tokens,
  completion_tokens: usage.output_tokens,
  total_tokens: usage.input_tokens + usage.output_tokens,
  prompt_tokens_details: { cached_tokens: usage.cache_read_tokens },
  cost_usd,
});

interface StreamOptions {
  reply: Reply;
  withUsage: boolean;
}

/** The headers wait for the first model call, so that a cap is an HTTP error here too. */
async function streamed(
  started: StartedRun,
  events: AsyncGenerator<WatchEvent>,
  options: StreamOptions,
): Promise<Response> {
  const early: WatchEvent[] = [];
  for (let next = await events.next(); !next.done; next = await events.next()) {
    const { event, data } = next.value;
    if (event === "blocked") return openAiError(data);
    if (event === "run.ended" && !options.reply.choiceFor(data)) return openAiError(failureOfRun(data));
    early.push(next.value);
    if (event === "model.started" || event === "idle") break;
  }
  async function* all() {
    yield* early;
    yield* events;
  }
  return dataStream(chunksOf(started, all(), options), errorBody);
}

async function* chunksOf(
  started: StartedRun,
  events: AsyncIterable<WatchEvent>,
  { reply, withUsage }: StreamOptions,
): AsyncGenerator<object | null, void, void> {
  const head = { ...headOf(started), object: "chat.completion.chunk", ...(withUsage && { usage: null }) };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    ...head,
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
  const text = new AppendOnlyText({ isHeld: reply.isHeld });

  yield chunk({ role: "assistant", content: "" });
  for await (const item of events) {
    if (item.event === "blocked") return yield errorBody(item.data);
    const run = item.event === "run.ended" ? item.data : undefined;
    const choice = run && reply.choiceFor(run);
    if (run && !choice) return yield errorBody(failureOfRun(run));

    reply.add(item);
    const content = item.event === "idle" ? "" : choice ? text.end(choice.message.content) : text.add(item);
    if (content === null) return yield errorBody(answerReplaced(started.id));
    // A buffered answer is silent for a long time, so an event without content sends a keep-alive.
    yield content ? chunk({ content }) : null;
    if (!run || !choice) continue;

    const { tool_calls = [], function_call } = choice.message;
    for (const [index, call] of tool_calls.entries()) yield chunk({ tool_calls: [{ index, ...call }] });
    if (function_call) yield chunk({ function_call });
    yield chunk({}, choice.finish_reason);
    if (withUsage) yield { ...head, choices: [], usage: usageOf(run) };
  }
}

const answerReplaced = (id: string): ErrorObject => ({
  code: "answer_replaced",
  message: `The model's reply broke off, and its next try began differently. Discard what was sent: GET /v1/runs/${id} will have the answer.`,
  details: { run_id: id },
});
