import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import type { DeliveryReply } from "../../contract/webhooks.ts";
import { type AgentHost, agentMethods, fingerprintOf, type Idempotency } from "../../core/index.ts";
import {
  checkMaxQueued,
  type DeliveryEntry,
  findDeliveryRun,
  logDelivery,
  readDelivery,
  type StoredRequest,
  startDeliveryRun,
} from "../deliveries/index.ts";
import { findWebhook, readSigningKeys } from "./list.ts";
import { type Payload, payloadOf, readPayload } from "./payload.ts";
import { mismatchOf, type NamedWebhook, requestFor, visibleHeaders } from "./request.ts";
import { handshakeOf, identityOf, wantsEmptyReply } from "./senders.ts";
import { type HeaderValues, verifySignature } from "./signatures.ts";

interface WebhookRequest {
  webhook: string;
  headers: HeaderValues;
  body: Uint8Array;
}

interface Answer {
  reply: DeliveryReply;
  headers?: HeaderValues;
  /** Whether to respond with an empty 200. */
  isEmpty?: boolean;
}

export const webhookMethods = agentMethods("webhooks", {
  receive: receiveDelivery,
  replay: replayDelivery,
  /** Logs a delivery whose body the Worker refused to read in full. */
  noteUnread: (host, name: string, reason: string) =>
    log(host, findWebhook(host, name), { outcome: "refused", verified: false, reason }),
});

/** Checks a delivery, and stores its run and its log entry. Does not wait for the run. */
async function receiveDelivery(host: AgentHost, incoming: WebhookRequest): Promise<Answer> {
  const { keys, problem } = await readSigningKeys(host.platform.secrets, findWebhook(host, incoming.webhook));
  // The agent may have been changed or erased while its secrets were read.
  const webhook = findWebhook(host, incoming.webhook);
  if (keys.length === 0) {
    await log(host, webhook, { outcome: "refused", verified: false, reason: problem });
    throw new HoldfastError("not_configured", "This webhook has no usable secret. Its log of deliveries says why.");
  }
  const check = verifySignature(webhook.scheme, { ...incoming, secrets: keys, now: host.now() });
  if (!check.ok) return refuse(host, webhook, new HoldfastError("unauthorized", check.reason), { verified: false });

  let payload: Payload;
  try {
    payload = readPayload(webhook.scheme, incoming.headers["content-type"] ?? "", incoming.body);
  } catch (error) {
    return refuse(host, webhook, error, { verified: true });
  }
  const signed = { headers: incoming.headers, payload };
  const handshake = handshakeOf(webhook.scheme, signed, check.secret);
  if (handshake) {
    const reason = "The sender was testing the endpoint.";
    await log(host, webhook, { outcome: "ignored", verified: true, reason });
    return { reply: { run_id: null, reason, challenge: handshake.challenge }, headers: handshake.headers };
  }

  const key = `webhook/${webhook.name}/${identityOf(webhook.scheme, signed)}`;
  const isEmpty = wantsEmptyReply(webhook.scheme, signed);
  const runId = findDeliveryRun(host, key);
  if (runId) {
    await log(host, webhook, { outcome: "duplicate", verified: true, runId, reason: "It was delivered before." });
    return { reply: { run_id: runId }, isEmpty };
  }
  const kept = { key, headers: visibleHeaders(incoming.headers, webhook, host.files.spec), body: payload.text };
  return { reply: await handle(host, webhook, { payload, kept, key }), isEmpty };
}

/** Handles a stored delivery as if it were new. If it never had a run, a later redelivery returns this one. */
async function replayDelivery(host: AgentHost, id: string, requestKey?: string): Promise<DeliveryReply> {
  const { delivery, kept } = await readDelivery(host, id);
  const request = requestKey === undefined ? undefined : { key: requestKey, fingerprint: fingerprintOf("replay", id) };
  const earlier = request && host.runs.findByKey(request);
  if (earlier) return { run_id: earlier };
  if (!kept) {
    throw new HoldfastError(
      "conflict",
      "This delivery's body was not kept, so it cannot be replayed. Have its sender send it again.",
    );
  }
  const key = findDeliveryRun(host, kept.key) ? undefined : kept.key;
  const webhook = findWebhook(host, delivery.source);
  return handle(host, webhook, { payload: payloadOf(kept.body), kept, key, replayOf: id, request });
}

interface VerifiedDelivery {
  payload: Payload;
  kept: StoredRequest;
  key: string | undefined;
  replayOf?: string;
  /** The Idempotency-Key of a request to replay it. */
  request?: Idempotency;
}

async function handle(host: AgentHost, webhook: NamedWebhook, delivery: VerifiedDelivery): Promise<DeliveryReply> {
  const { payload, kept, key, replayOf, request } = delivery;
  const entry = { verified: true, kept, replayOf };
  const reason = mismatchOf(webhook, { trigger: payload.value, headers: kept.headers });
  if (reason) {
    await log(host, webhook, { ...entry, outcome: "ignored", reason });
    return { run_id: null, reason };
  }

  let runId: string;
  try {
    checkMaxQueued(host, webhook.max_queued);
    runId = startDeliveryRun(host, requestFor(webhook, host.files.spec, payload, kept.headers), key);
    if (request) host.runs.rememberKey(request, runId);
  } catch (error) {
    return refuse(host, webhook, error, entry);
  }
  await log(host, webhook, { ...entry, outcome: "accepted", runId });
  return { run_id: runId };
}

type LogEntry = Omit<DeliveryEntry, "trigger" | "source">;

const log = (host: AgentHost, { name }: NamedWebhook, entry: LogEntry) =>
  logDelivery(host, { ...entry, trigger: "webhook", source: name });

async function refuse(
  host: AgentHost,
  webhook: NamedWebhook,
  error: unknown,
  entry: Omit<LogEntry, "outcome">,
): Promise<never> {
  if (isHoldfastError(error)) await log(host, webhook, { ...entry, outcome: "refused", reason: error.message });
  throw error;
}
