import { fillSecrets, secretNames } from "../../config/templates.ts";
import type { NewAlert } from "../../contract/alerts.ts";
import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { HOUR_MS } from "../../contract/limits.ts";
import type { Collector } from "../../contract/tracing.ts";
import type { AgentHost } from "../../core/index.ts";
import { destinationLabel, fillUrl, postToUrl, type Reply, readSecretValues, type SendDeps } from "../alerts/index.ts";
import { type Span, spansOf } from "./spans.ts";

/** A collector that stays down must not keep every agent awake, or fill its storage. */
const GIVE_UP_AFTER_MS = HOUR_MS;
/** Collectors commonly refuse a request of more than 4 MiB, and a character may take three bytes. */
const REQUEST_CHARS = 1_000_000;
/** The statuses that OTLP defines as retryable. */
const RETRYABLE_STATUSES = [429, 502, 503, 504];

/** A row of the outbox. It holds no span: they are made from the run's steps when they are sent. */
export interface EndedRun {
  id: string;
  at: number;
}

type Exporter = SendDeps & Pick<AgentHost, "agent" | "runs" | "raise">;
type ExportFailure = Pick<Reply, "answer"> & { isTransient: boolean };

/** Sends the spans of these runs. Throws so that the outbox retries, and raises an alert if it drops spans. */
export async function exportRuns(runs: EndedRun[], collector: Collector, exporter: Exporter): Promise<void> {
  for (const spans of batchesOf(runs, collector, exporter)) {
    const failure = await post(spans, collector, exporter);
    if (!failure) continue;
    const now = exporter.now();
    if (failure.isTransient && runs.every(({ at }) => at > now - GIVE_UP_AFTER_MS)) throw new Error(failure.answer);
    exporter.raise(failureAlert(collector, failure, now));
    return;
  }
}

function* batchesOf(ended: EndedRun[], { include_content }: Collector, { agent, runs }: Exporter): Generator<Span[]> {
  let batch: Span[] = [];
  let chars = 0;
  for (const { id } of ended) {
    // It may have been erased meanwhile.
    const run = runs.get(id);
    for (const span of run ? spansOf(run, { agent, includeContent: include_content }) : []) {
      batch.push(span);
      chars += JSON.stringify(span).length;
      if (chars < REQUEST_CHARS) continue;
      yield batch;
      [batch, chars] = [[], 0];
    }
  }
  if (batch.length > 0) yield batch;
}

/** Returns undefined if the collector accepted the spans. Never rejects. */
async function post(spans: Span[], collector: Collector, deps: SendDeps): Promise<ExportFailure | undefined> {
  try {
    const templates = [collector.endpoint, ...Object.values(collector.headers)];
    const secrets = await readSecretValues(templates.flatMap(secretNames), deps);
    const url = fillUrl(collector.endpoint, secrets);
    url.pathname = url.pathname.replace(/\/+$/, "").replace(/(\/v1)?(?<!\/traces)$/, "/v1/traces");

    const { encode } = await import("./otlp.ts");
    const { body, contentType } = encode(spans, collector);
    const headers = new Headers({ "content-type": contentType });
    for (const [name, value] of Object.entries(collector.headers)) headers.set(name, fillSecrets(value, secrets));

    const { status, answer } = await postToUrl({ url, headers, body, secrets }, deps);
    if (status !== null && status < 300) return undefined;
    return { answer, isTransient: status === null || RETRYABLE_STATUSES.includes(status) };
  } catch (error) {
    return { answer: messageOf(error), isTransient: !isHoldfastError(error) };
  }
}

/** The alert names no agent, since all agents share the collector. */
function failureAlert({ endpoint }: Collector, { answer }: ExportFailure, now: number): NewAlert {
  const destination = destinationLabel({ url: endpoint });
  return {
    id: `delivery.failed/traces/${destination}/${Math.floor(now / HOUR_MS)}`,
    type: "delivery.failed",
    agent: null,
    run_id: null,
    message: `Spans did not reach ${destination}, and will not be sent again. Check \`tracing\` in the settings. ${answer}`,
    data: { origin: null, destination },
  };
}
