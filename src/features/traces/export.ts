import { fillSecrets, secretNames } from "../../config/templates.ts";
import type { NewAlert } from "../../contract/alerts.ts";
import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { HOUR_MS } from "../../contract/limits.ts";
import type { Collector } from "../../contract/tracing.ts";
import type { AgentHost } from "../../core/index.ts";
import { fillUrl, labelOf, type Outside, type Reply, readNamed, send } from "../alerts/index.ts";
import { type Span, spansOf } from "./spans.ts";

/** A collector that stays down must not keep every agent awake, or fill its storage. */
const GIVE_UP_AFTER_MS = HOUR_MS;
/** Collectors commonly refuse a request of more than 4 MiB, and a character may take three bytes. */
const REQUEST_CHARS = 1_000_000;
/** The statuses that OTLP says to try again. */
const PASSING_STATUSES = [429, 502, 503, 504];

/** A row of the outbox. It holds no span: they are made from the run's steps when they are sent. */
export interface EndedRun {
  id: string;
  at: number;
}

type Exporter = Outside & Pick<AgentHost, "agent" | "runs" | "raise">;
type Loss = Pick<Reply, "answer"> & { mayPass: boolean };

/** Sends the spans of these runs. Throws to be called again later, and raises an alert if it gives spans up. */
export async function exportRuns(runs: EndedRun[], collector: Collector, exporter: Exporter): Promise<void> {
  for (const spans of batchesOf(runs, collector, exporter)) {
    const loss = await post(spans, collector, exporter);
    if (!loss) continue;
    const now = exporter.now();
    if (loss.mayPass && runs.every(({ at }) => at > now - GIVE_UP_AFTER_MS)) throw new Error(loss.answer);
    exporter.raise(lossAlert(collector, loss, now));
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

/** Gives nothing if the collector took them. Never rejects. */
async function post(spans: Span[], collector: Collector, outside: Outside): Promise<Loss | undefined> {
  try {
    const secrets = await readNamed(
      [collector.endpoint, ...Object.values(collector.headers)].flatMap(secretNames),
      outside,
    );
    const url = fillUrl(collector.endpoint, secrets);
    url.pathname = url.pathname.replace(/\/+$/, "").replace(/(\/v1)?(?<!\/traces)$/, "/v1/traces");

    const { encode } = await import("./otlp.ts");
    const { body, contentType } = encode(spans, collector);
    const headers = new Headers({ "content-type": contentType });
    for (const [name, value] of Object.entries(collector.headers)) headers.set(name, fillSecrets(value, secrets));

    const { status, answer } = await send({ url, headers, body, secrets }, outside);
    if (status !== null && status < 300) return undefined;
    return { answer, mayPass: status === null || PASSING_STATUSES.includes(status) };
  } catch (error) {
    return { answer: messageOf(error), mayPass: !isHoldfastError(error) };
  }
}

/** The fleet's, since every agent has the same collector. */
function lossAlert({ endpoint }: Collector, { answer }: Loss, now: number): NewAlert {
  const destination = labelOf({ url: endpoint });
  return {
    id: `delivery.failed/traces/${destination}/${Math.floor(now / HOUR_MS)}`,
    type: "delivery.failed",
    agent: null,
    run_id: null,
    message: `Spans did not reach ${destination}, and will not be sent again. Check \`tracing\` in the settings. ${answer}`,
    data: { origin: null, destination },
  };
}
