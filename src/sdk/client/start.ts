import type { Run, RunRequest } from "../../contract/runs.ts";
import { isSchema, type JsonSchema, jsonSchemaOf, type Schema } from "../../contract/standard-schema.ts";
import type { Api } from "./api.ts";
import { retrying } from "./retry.ts";

/** The fields of the API's request, under its names. */
export interface StartOptions<Output = unknown> extends Omit<RunRequest, "input" | "wait_s" | "output_schema"> {
  output_schema?: Schema<Output> | JsonSchema;
  /** By default a random one, which covers this call's own retries. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export type RetryOptions = Pick<StartOptions, "idempotencyKey" | "signal">;

export interface StartedRun extends Run {
  /** An earlier request with this key had started it. */
  replayed: boolean;
}

/** Gives the run as soon as it is stored. Every try carries one key, so a lost reply never makes two runs. */
export function startRun(api: Api, agent: string, input: string, options: StartOptions): Promise<StartedRun> {
  const { output_schema: schema, idempotencyKey, signal, ...fields } = options;
  const output_schema = schema && isSchema(schema) ? jsonSchemaOf(schema) : schema;
  const body = { ...fields, input, output_schema, wait_s: 0 };
  const request = { params: { agent }, body, headers: keyHeader(idempotencyKey), signal };
  return untilStored(api, () => api.raw("POST /v1/agents/{agent}/runs", request), signal);
}

export function retryRun(api: Api, id: string, { idempotencyKey, signal }: RetryOptions): Promise<StartedRun> {
  const request = { params: { id }, body: { wait_s: 0 }, headers: keyHeader(idempotencyKey), signal };
  return untilStored(api, () => api.raw("POST /v1/runs/{id}/retry", request), signal);
}

/** Not `randomUUID`, which a page that is served over plain HTTP lacks. */
export const randomKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A header carries only ASCII. */
const keyHeader = (key: string | undefined) => ({
  "idempotency-key": (key || randomKey()).replace(/[^ -~]/gu, encodeURIComponent),
});

function untilStored(api: Api, post: () => Promise<Response>, signal: AbortSignal | undefined): Promise<StartedRun> {
  async function attempt(): Promise<StartedRun> {
    const response = await post();
    return { ...(await api.json<Run>(response, signal)), replayed: response.headers.has("idempotent-replayed") };
  }
  return retrying(attempt, api.retryDelaysMs, signal);
}
