import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import type { DeliveryReply } from "../../contract/webhooks.ts";
import { type AgentHost, agentMethods, fingerprintOf, type Idempotency } from "../../core/index.ts";
import {
  checkMaxQueued,
  type Entry,
  findDeliveryRun,
  type Kept,
  logDelivery,
  readDelivery,
  startDeliveryRun,
} from "../deliveries/index.ts";
import { findHook, keysOf } from "./list.ts";
import { type Payload, payloadOf, readPayload } from "./payload.ts";
import { type Hook, mismatchOf, orderFor, visibleHeaders } from "./request.ts";
import { handshakeOf, identityOf, wantsEmptyReply } from "./senders.ts";
import { type HeaderValues, verifySignature } from "./signatures.ts";

interface Posted {
  webhook: string;
  headers: HeaderValues;
  body: Uint8Array;
}

interface Answer {
  reply: DeliveryReply;
  headers?: HeaderValues;
  /** The sender is to get a 200 with no body. */
  isEmpty?: boolean;
}

export const webhookMethods = agentMethods("webhooks", {
  receive: receiveDelivery,
  replay: replayDelivery,
  /** Logs a delivery whose body the Worker refused to read in full. */
  noteUnread: (host, name: string, reason: string) =>
    log(host, findHook(host, name), { outcome: "refused", verified: false, reason }),
});

/** Checks a delivery, and stores its run and its line in the log. Nothing here waits for the run. */
async function receiveDelivery(host: AgentHost, posted: Posted): Promise<Answer> {
  const { keys, problem } = await keysOf(host.platform.secrets, findHook(host, posted.webhook));
  // The agent may have been changed or erased while its secrets were read.
  const hook = findHook(host, posted.webhook);
  if (keys.length === 0) {
    await log(host, hook, { outcome: "refused", verified: false, reason: problem });
    throw new HoldfastError("not_configured", "This webhook has no usable secret. Its log of deliveries says why.");
  }
  const check = verifySignature(hook.scheme, { ...posted, secrets: keys, now: host.now() });
  if (!check.ok) return refuse(host, hook, new HoldfastError("unauthorized", check.reason), { verified: false });

  let payload: Payload;
  try {
    payload = readPayload(hook.scheme, posted.headers["content-type"] ?? "", posted.body);
  } catch (error) {
    return refuse(host, hook, error, { verified: true });
  }
  const signed = { headers: posted.headers, payload };
  const handshake = handshakeOf(hook.scheme, signed, check.secret);
  if (handshake) {
    const reason = "It is the sender's test of the endpoint.";
    await log(host, hook, { outcome: "ignored", verified: true, reason });
    return { reply: { run_id: null, reason, challenge: handshake.challenge }, headers: handshake.headers };
  }

  const key = `webhook/${hook.name}/${identityOf(hook.scheme, signed)}`;
  const isEmpty = wantsEmptyReply(hook.scheme, signed);
  const runId = findDeliveryRun(host, key);
  if (runId) {
    await log(host, hook, { outcome: "duplicate", verified: true, runId, reason: "It was delivered before." });
    return { reply: { run_id: runId }, isEmpty };
  }
  const kept = { key, headers: visibleHeaders(posted.headers, hook, host.files.spec), body: payload.text };
  return { reply: await handle(host, hook, { payload, kept, key }), isEmpty };
}

/** Handles a kept delivery as if it were new. If it never had a run, a later redelivery gives this one. */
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
  const hook = findHook(host, delivery.source);
  return handle(host, hook, { payload: payloadOf(kept.body), kept, key, replayOf: id, request });
}

interface Genuine {
  payload: Payload;
  kept: Kept;
  key: string | undefined;
  replayOf?: string;
  /** The Idempotency-Key of a request to replay it. */
  request?: Idempotency;
}

async function handle(host: AgentHost, hook: Hook, genuine: Genuine): Promise<DeliveryReply> {
  const { payload, kept, key, replayOf, request } = genuine;
  const entry = { verified: true, kept, replayOf };
  const reason = mismatchOf(hook, { trigger: payload.value, headers: kept.headers });
  if (reason) {
    await log(host, hook, { ...entry, outcome: "ignored", reason });
    return { run_id: null, reason };
  }

  let runId: string;
  try {
    checkMaxQueued(host, hook.max_queued);
    runId = startDeliveryRun(host, orderFor(hook, host.files.spec, payload, kept.headers), key);
    if (request) host.runs.rememberKey(request, runId);
  } catch (error) {
    return refuse(host, hook, error, entry);
  }
  await log(host, hook, { ...entry, outcome: "accepted", runId });
  return { run_id: runId };
}

type Note = Omit<Entry, "trigger" | "source">;

const log = (host: AgentHost, { name }: Hook, entry: Note) =>
  logDelivery(host, { ...entry, trigger: "webhook", source: name });

async function refuse(host: AgentHost, hook: Hook, error: unknown, entry: Omit<Note, "outcome">): Promise<never> {
  if (isHoldfastError(error)) await log(host, hook, { ...entry, outcome: "refused", reason: error.message });
  throw error;
}
