import { HoldfastError } from "../../contract/errors.ts";
import { AgentName, type ErrorObject } from "../../contract/fields.ts";
import { GrowingText } from "../../contract/growing-text.ts";
import type { Completion } from "../../contract/openai.ts";
import type { Run } from "../../contract/runs.ts";
import { agentOf } from "../../objects/env.ts";
import { findJson } from "../../runs/find-json.ts";
import { authorizeFor } from "../auth.ts";
import { type App, route } from "../route.ts";
import { idempotencyKey } from "../start-run.ts";
import { dataStream } from "./data-stream.ts";
import { type Asker, allAgents, ask, type Exchange } from "./exchange.ts";
import { errorBody, openAiError } from "./openai-errors.ts";
import { questionOf } from "./openai-question.ts";
import { failureOfRun, type Moment, outcomeOf, watch } from "./watch.ts";

export function openAiRoutes(app: App): void {
  for (const path of ["/v1/models/*", "/v1/chat/completions"]) {
    app.use(path, async (context, next) => {
      await next();
      if (context.error) context.res = openAiError((await context.res.json<{ error: ErrorObject }>()).error);
    });
  }

  route(app, "GET /v1/models", async (call) => ({
    object: "list" as const,
    data: (await allAgents(call)).map(modelOf),
  }));

  route(app, "GET /v1/models/{model}", async (call) =>
    modelOf(await agentOf(call.env, agentNamed(call, call.params.model)).describe()),
  );

  route(app, "POST /v1/chat/completions", async (call) => {
    const { env, body, context } = call;
    const exchange = await ask(call, agentNamed(call, body.model), questionOf(body), {
      key: idempotencyKey(context.req),
    });
    const moments = watch(env, exchange, { streams: body.stream === true });
    if (body.stream) return streamed(exchange, moments, body.stream_options?.include_usage === true);

    const { run, stall } = await outcomeOf(moments);
    if (stall) return openAiError(stall);
    const finish_reason = finishReasonOf(run);
    if (!finish_reason) return openAiError(failureOfRun(run));
    const message = { role: "assistant" as const, content: contentOf(run), refusal: null };
    return {
      ...headOf(exchange),
      object: "chat.completion" as const,
      choices: [{ index: 0, message, logprobs: null, finish_reason }],
      usage: usageOf(run),
    };
  });
}

function agentNamed({ caller }: Asker, model: string): string {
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

const headOf = ({ id, agent }: Exchange) => ({ id, created: Math.floor(Date.now() / 1000), model: agent });

/** A client that asks for JSON parses the content as it is. */
const contentOf = ({ output, output_json }: Run): string =>
  output_json === undefined ? (output ?? "") : findJson(output ?? "");

/** Undefined for a run that has no answer. */
function finishReasonOf({ status, error, output }: Run): "stop" | "length" | undefined {
  if (status === "succeeded") return "stop";
  return error?.code === "output_truncated" && output ? "length" : undefined;
}

const usageOf = ({ usage, cost_usd }: Run): Completion["usage"] => ({
  prompt_tokens: usage.input_tokens,
  completion_tokens: usage.output_tokens,
  total_tokens: usage.input_tokens + usage.output_tokens,
  prompt_tokens_details: { cached_tokens: usage.cache_read_tokens },
  cost_usd,
});

/** The headers wait for the first model call, so that a cap is an HTTP error here too. */
async function streamed(exchange: Exchange, moments: AsyncGenerator<Moment>, withUsage: boolean): Promise<Response> {
  const early: Moment[] = [];
  for (let next = await moments.next(); !next.done; next = await moments.next()) {
    const { event, data } = next.value;
    if (event === "stalled") return openAiError(data);
    if (event === "run.ended" && !finishReasonOf(data)) return openAiError(failureOfRun(data));
    early.push(next.value);
    if (event === "model.started" || event === "idle") break;
  }
  async function* all() {
    yield* early;
    yield* moments;
  }
  return dataStream(chunksOf(exchange, all(), withUsage), { onError: errorBody, headers: {} });
}

async function* chunksOf(
  exchange: Exchange,
  moments: AsyncIterable<Moment>,
  withUsage: boolean,
): AsyncGenerator<object | null, void, void> {
  const head = { ...headOf(exchange), object: "chat.completion.chunk", ...(withUsage && { usage: null }) };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    ...head,
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
  const text = new GrowingText();

  yield chunk({ role: "assistant", content: "" });
  for await (const moment of moments) {
    if (moment.event === "stalled") return yield errorBody(moment.data);
    const run = moment.event === "run.ended" ? moment.data : undefined;
    const reason = run && finishReasonOf(run);
    if (run && !reason) return yield errorBody(failureOfRun(run));

    const content = moment.event === "idle" ? "" : run ? text.end(contentOf(run)) : text.add(moment);
    if (content === null) return yield errorBody(answerReplaced(exchange.id));
    // A held answer is silent for long, so whatever sends nothing keeps the stream open.
    yield content ? chunk({ content }) : null;
    if (run) yield chunk({}, reason);
    if (run && withUsage) yield { ...head, choices: [], usage: usageOf(run) };
  }
}

const answerReplaced = (id: string): ErrorObject => ({
  code: "answer_replaced",
  message: `The model's reply broke off, and its next try began differently. Discard what was sent: GET /v1/runs/${id} will have the answer.`,
  details: { run_id: id },
});
