import { LRUCache } from "lru-cache";
import * as z from "zod";
import { HOUR_MS, MINUTE_MS } from "../contract/limits.ts";
import type { Fetch } from "./clients.ts";
import type { HttpConnection, JsonObject } from "./types.ts";

// Free requests to a model server: model metadata and reachability.

const REPLY_TIMEOUT_MS = 5000;
const MODEL_LOAD_TIMEOUT_MS = 5 * MINUTE_MS;
/** A local server is often restarted with other options. */
const CACHE_TTL_MS = { local: 20_000, hosted: HOUR_MS };

/** What a server reports about a model as it is currently loaded. */
export interface ModelInfo {
  contextWindow?: number;
  /** Whether the chat template supports tools. If not, llama.cpp silently drops them. */
  hasTools?: boolean;
}

interface ModelQuery {
  connection: HttpConnection;
  /** The model's name without `PROVIDER/`. */
  model: string;
  isLocal: boolean;
  fetch: Fetch;
}

const cache = new LRUCache<string, ModelInfo>({ max: 256 });

/** Never throws. Returns `{}` if the server is down or reports nothing about the model. */
export async function describeModel(query: ModelQuery): Promise<ModelInfo> {
  const { connection, model, isLocal } = query;
  const key = `${connection.baseUrl} ${model}`;
  let info = cache.get(key);
  if (info) return info;
  try {
    for (const probe of isLocal ? [probeLlamaCpp, probeOllama, probeLmStudio, probeModelList] : [probeModelList])
      info ??= await probe(query);
  } catch {
    return {};
  }
  cache.set(key, info ?? {}, { ttl: isLocal ? CACHE_TTL_MS.local : CACHE_TTL_MS.hosted });
  return info ?? {};
}

/** Whether the server responds. An error status counts, unless it comes from a gateway in front of the server. */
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

async function probeLlamaCpp(query: ModelQuery): Promise<ModelInfo | undefined> {
  const props = await fetchJson(query, `/props?model=${encodeURIComponent(query.model)}`, LlamaCppProps);
  if (!props) return undefined;
  return { contextWindow: props.default_generation_settings.n_ctx, hasTools: props.chat_template_caps?.supports_tools };
}

const OllamaModel = z.object({ capabilities: z.array(z.string()).optional(), model_info: z.object({}) });
const OllamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: Tokens })) });

/** Ollama picks a context window at load time, often far below the model's, and silently truncates longer prompts. */
async function probeOllama(query: ModelQuery): Promise<ModelInfo | undefined> {
  const { model } = query;
  const details = await fetchJson(query, "/api/show", OllamaModel, { body: { model } });
  if (!details) return undefined;
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const findLoaded = async () =>
    (await fetchJson(query, "/api/ps", OllamaLoaded))?.models.find(({ name }) => names.includes(name.toLowerCase()));
  const load = () =>
    fetchJson(query, "/api/generate", z.unknown(), { body: { model }, timeoutMs: MODEL_LOAD_TIMEOUT_MS });
  const loaded = (await findLoaded()) ?? (await load().then(findLoaded));
  return { contextWindow: loaded?.context_length, hasTools: details.capabilities?.includes("tools") };
}

const LmStudioModels = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      loaded_instances: z.array(z.object({ id: z.string(), config: z.object({ context_length: Tokens }) })),
    }),
  ),
});

async function probeLmStudio(query: ModelQuery): Promise<ModelInfo | undefined> {
  const { model } = query;
  const listed = await fetchJson(query, "/api/v1/models", LmStudioModels);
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
async function probeModelList(query: ModelQuery): Promise<ModelInfo | undefined> {
  const { data = [] } = (await fetchJson(query, modelListUrl(query.connection), ModelList)) ?? {};
  const entry = data.find(({ id }) => id === query.model) ?? (data.length === 1 ? data[0] : undefined);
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

/** Returns undefined unless the response matches `shape`. A path is relative to the server's root. */
async function fetchJson<Value>(query: ModelQuery, address: string, shape: z.ZodType<Value>, options?: RequestOptions) {
  const url = address.startsWith("/") ? rootOf(query.connection) + address : address;
  const response = await request(query, url, options);
  return shape.safeParse(await response.json().catch(() => undefined)).data;
}

/** Throws if the server is down or still starting. */
async function request(
  { connection: { apiKey, headers }, fetch }: Pick<ModelQuery, "connection" | "fetch">,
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
