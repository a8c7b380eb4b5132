import { randomUUID } from "node:crypto";
import { messageOf } from "../contract/errors.ts";
import { LIMITS } from "../contract/limits.ts";
import type { DeliveryReply, Webhook } from "../contract/webhooks.ts";
import { type HeaderValues, keyProblem, signedHeaders } from "../features/webhooks/signatures.ts";
import { CommandError, hasCode } from "./command-error.ts";
import { connect } from "./connect.ts";
import { readInput, readSecret, sourceLabel } from "./input.ts";

interface Sample {
  agent: string;
  webhook: string;
  /** A JSON file, or "-". */
  file: string | undefined;
  headers: HeaderValues | undefined;
}

/** Posts to a webhook as its sender would. */
export async function sendSample({ agent, webhook, file, headers }: Sample): Promise<DeliveryReply> {
  const client = connect();
  const query = { limit: LIMITS.pageSize };
  const { items } = await client.request("GET /v1/agents/{agent}/webhooks", { params: { agent }, query });
  const hook = items.find(({ name }) => name === webhook);
  if (!hook) {
    const names = items.map(({ name }) => name).join(", ");
    throw new CommandError(`${agent} has no webhook ${webhook}. ${names ? `It has: ${names}.` : "It has none."}`);
  }

  const id = randomUUID();
  const body =
    file === undefined ? { id, event_id: id, type: "sample", text: "A sample event." } : await readJson(file);
  const secret = await readWebhookSecret(hook, file !== "-");
  const timestamp = String(Math.floor(Date.now() / 1000));
  // The client serializes the body in exactly the same way.
  const signed = signedHeaders(hook.scheme, secret, { id, timestamp, body: Buffer.from(JSON.stringify(body)) });
  return client
    .request("POST /hooks/{agent}/{webhook}", { params: { agent, webhook }, body, headers: { ...signed, ...headers } })
    .catch((error: unknown) => {
      // The signature was rejected, so the usual hint about tokens would mislead.
      throw hasCode(error, "unauthorized") ? new CommandError(messageOf(error)) : error;
    });
}

async function readJson(file: string): Promise<unknown> {
  const text = await readInput(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new CommandError(`${sourceLabel(file)} is not JSON: ${messageOf(error)}`);
  }
}

/** The API never returns a secret's value, so the user must supply it. */
async function readWebhookSecret({ scheme, secret: name }: Webhook, stdinIsFree: boolean): Promise<string> {
  const fromEnv = process.env.HOLDFAST_WEBHOOK_SECRET;
  const value = (fromEnv || (stdinIsFree ? await readSecret(`Value of ${name} (not shown):`) : "")).trim();
  const problem = keyProblem(scheme, value);
  if (problem) throw new CommandError(`The secret ${problem}. Set HOLDFAST_WEBHOOK_SECRET to the value of ${name}.`);
  return value;
}
