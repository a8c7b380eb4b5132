import { LRUCache } from "lru-cache";
import * as z from "zod";
import { HOUR_MS, MINUTE_MS } from "../contract/limits.ts";
import type { Fetch } from "./clients.ts";
import type { HttpConnection, JsonObject } from "./types.ts";

// Requests to a model server that cost nothing.

const REPLY_TIMEOUT_MS = 5000;
const MODEL_LOAD_TIMEOUT_MS = 5 * MINUTE_MS;
/** A local server is often restarted with other options. */
const KEPT_MS = { local: 20_000, hosted: HOUR_MS };

/** What a server says of a model as it runs it. */
export interface ModelInfo {
  contextWindow?: number;
  /** Whether its chat template has tools. llama.cpp drops them without an error if it has not. */
  hasTools?: boolean;
}

interface Question {
  connection: HttpConnection;
  /** The provider's own name for it. */
  model: string;
  isLocal: boolean;
  fetch: Fetch;
}

const known = new LRUCache<string, ModelInfo>({ max: 256 });

/** Never throws. A server that is down, or that says nothing of the model, gives an empty answer. */
export async function describeModel(question: Question): Promise<ModelInfo> {
  const { connection, model, isLocal } = question;
  const key = `${connection.baseUrl} ${model}`;
  let info = known.get(key);
  if (info) return info;
  try {
    for (const ask of isLocal ? [askLlamaCpp, askOllama, askLmStudio, askModelList] : [askModelList])
      info ??= await ask(question);
  } catch {
    return {};
  }
  known.set(key, info ?? {}, { ttl: isLocal ? KEPT_MS.local : KEPT_MS.hosted });
  return info ?? {};
}

/** Whether the server answers at all. An error will do, unless it is a gateway's for the server behind it. */
export async function isReachable(connection: HttpConnection, fetch: Fetch): Promise<boolean> {
  try {
    await (await request({ connection, fetch }, modelListUrl(connection))).body?.cancel();
    return true;
  } catch {
    return false;
  }
}

const Tokens = z.int().min(1).optional().catch(undefined);

const LlamaCppProps = z.object({
  default_generation_settings: z.object({ n_ctx: Tokens }),
  chat_template_caps: z.object({ supports_tools: z.boolean().optional() }).optional(),
});

async function askLlamaCpp(question: Question): Promise<ModelInfo | undefined> {
  const props = await read(question, `/props?model=${encodeURIComponent(question.model)}`, LlamaCppProps);
  return (
    props && {
      contextWindow: props.default_generation_settings.n_ctx,
      hasTools: props.chat_template_caps?.supports_tools,
    }
  );
}

const OllamaModel = z.object({ capabilities: z.array(z.string()).optional(), model_info: z.object({}) });
const OllamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: Tokens })) });

/** Ollama chooses a window as it loads a model, often far below the model's own, and cuts longer prompts silently. */
async function askOllama(question: Question): Promise<ModelInfo | undefined> {
  const { model } = question;
  const shown = await read(question, "/api/show", OllamaModel, { body: { model } });
  if (!shown) return undefined;
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const findLoaded = async () =>
    (await read(question, "/api/ps", OllamaLoaded))?.models.find(({ name }) => names.includes(name.toLowerCase()));
  const load = () =>
    read(question, "/api/generate", z.unknown(), { body: { model }, timeoutMs: MODEL_LOAD_TIMEOUT_MS });
  const loaded = (await findLoaded()) ?? (await load().then(findLoaded));
  return { contextWindow: loaded?.context_length, hasTools: shown.capabilities?.includes("tools") };
}

const LmStudioModels = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      loaded_instances: z.array(z.object({ id: z.string(), config: z.object({ context_length: Tokens }) })),
    }),
  ),
});

async function askLmStudio(question: Question): Promise<ModelInfo | undefined> {
  const { model } = question;
  const listed = await read(question, "/api/v1/models", LmStudioModels);
  const instance = listed?.models
    .flatMap(({ key, loaded_instances }) => loaded_instances.filter(({ id }) => id === model || key === model))
    .at(0);
  return instance && { contextWindow: instance.config.context_length };
}

const ModelList = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      max_model_len: Tokens,
      context_length: Tokens,
      context_window: Tokens,
      max_context_length: Tokens,
      meta: z.object({ n_ctx: Tokens }).nullish(),
    }),
  ),
});

/** OpenAI's list has no field for the window, and each compatible server has added its own. */
async function askModelList(question: Question): Promise<ModelInfo | undefined> {
  const { data = [] } = (await read(question, modelListUrl(question.connection), ModelList)) ?? {};
  const entry = data.find(({ id }) => id === question.model) ?? (data.length === 1 ? data[0] : undefined);
  if (!entry) return undefined;
  const { max_model_len, meta, context_length, context_window, max_context_length } = entry;
  return { contextWindow: max_model_len ?? meta?.n_ctx ?? context_length ?? context_window ?? max_context_length };
}

const rootOf = ({ baseUrl }: HttpConnection) => baseUrl.replace(/(\/v1)?\/*$/, "");

const modelListUrl = (connection: HttpConnection) =>
  connection.protocol === "anthropic"
    ? `${rootOf(connection)}/v1/models`
    : `${connection.baseUrl.replace(/\/+$/, "")}/models`;

interface RequestOptions {
  body?: JsonObject;
  timeoutMs?: number;
}

/** Undefined unless the reply has this shape. A path is taken from the server's root. */
async function read<Value>(question: Question, address: string, shape: z.ZodType<Value>, options?: RequestOptions) {
  const url = address.startsWith("/") ? rootOf(question.connection) + address : address;
  const response = await request(question, url, options);
  return shape.safeParse(await response.json().catch(() => undefined)).data;
}

/** Throws if the server is down or still starting. */
async function request(
  { connection: { apiKey, headers }, fetch }: Pick<Question, "connection" | "fetch">,
  url: string,
  { body, timeoutMs = REPLY_TIMEOUT_MS }: RequestOptions = {},
): Promise<Response> {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...headers },
    body: body && JSON.stringify(body),
    redirect: "manual",
    signal: AbortSignal.timeout(timeoutMs),
  });
  // 501 is how some servers refuse a route that they do not have.
  if (response.status <= 501) return response;
  await response.body?.cancel();
  throw new Error(`The server answered ${response.status}.`);
}
