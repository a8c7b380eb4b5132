import type { Run, RunRequest } from "../../contract/runs.ts";
import { isSchema, type JsonSchema, jsonSchemaOf, type Schema } from "../../contract/standard-schema.ts";
import type { Api } from "./api.ts";
import { retrying } from "./retry.ts";

/** The fields have the same names as in the API request. */
export interface StartOptions<Output = unknown> extends Omit<RunRequest, "input" | "wait_s" | "output_schema"> {
  output_schema?: Schema<Output> | JsonSchema;
  /** Defaults to a random key, which covers this call's own retries. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export type RetryOptions = Pick<StartOptions, "idempotencyKey" | "signal">;

export interface StartedRun extends Run {
  /** True if an earlier request with the same idempotency key started the run. */
  replayed: boolean;
}

/** Returns the run as soon as it is stored. Retries share one key, so a lost response never starts two runs. */
export function startRun(api: Api, agent: string, input: string, options: StartOptions): Promise<StartedRun> {
  const { output_schema: schema, idempotencyKey, signal, ...fields } = options;
  const output_schema = schema && isSchema(schema) ? jsonSchemaOf(schema) : schema;
  const body = { ...fields, input, output_schema, wait_s: 0 };
  const request = { params: { agent }, body, headers: keyHeader(idempotencyKey), signal };
  return postRun(api, () => api.raw("POST /v1/agents/{agent}/runs", request), signal);
}

export function retryRun(api: Api, id: string, { idempotencyKey, signal }: RetryOptions): Promise<StartedRun> {
  const request = { params: { id }, body: { wait_s: 0 }, headers: keyHeader(idempotencyKey), signal };
  return postRun(api, () => api.raw("POST /v1/runs/{id}/retry", request), signal);
}

/** `randomUUID` is not available on pages served over plain HTTP. */
export const randomKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Header values must be ASCII. */
const keyHeader = (key: string | undefined) => ({
  "idempotency-key": (key || randomKey()).replace(/[^ -~]/gu, encodeURIComponent),
});

function postRun(api: Api, post: () => Promise<Response>, signal: AbortSignal | undefined): Promise<StartedRun> {
  async function attempt(): Promise<StartedRun> {
    const response = await post();
    return { ...(await api.json<Run>(response, signal)), replayed: response.headers.has("idempotent-replayed") };
  }
  return retrying(attempt, api.retryDelaysMs, signal);
}
