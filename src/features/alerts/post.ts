import { secretNames } from "../../config/templates.ts";
import type { AnswerDestination } from "../../contract/destinations.ts";
import { messageOf } from "../../contract/errors.ts";
import { type SecretValues, signatureHeaders } from "../../core/index.ts";
import { partsOf } from "./format.ts";
import type { Message } from "./message.ts";
import { fillUrl, type Outside, type Reply, readNamed, send } from "./send.ts";

/** The receiver understood the request and will never take it. Any other refusal may pass once someone fixes it. */
const FINAL_STATUSES = [400, 410, 413, 422];

export interface Letter {
  id: string;
  destination: AnswerDestination;
  message: Message;
  partsSent: number;
}

export type Outcome = Pick<Reply, "answer"> &
  ({ kind: "accepted"; more: boolean } | { kind: "refused" } | { kind: "unavailable"; retryAfterMs: number });

/** Posts the next part of a message, once. Never rejects. */
export async function post({ id, destination, message, partsSent }: Letter, outside: Outside): Promise<Outcome> {
  try {
    const { secret, format } = destination;
    const secrets = await readNamed([...secretNames(destination.url), ...(secret ? [secret] : [])], outside);
    const url = fillUrl(destination.url, secrets);
    const [part, ...later] = partsOf(message, format, url).slice(partsSent);
    if (!part) return { kind: "accepted", more: false, answer: "Every part has been sent." };

    const partId = partsSent === 0 ? id : `${id}_${partsSent + 1}`;
    const signature = secret ? sign({ id: partId, body: part.body, now: outside.now() }, secret, secrets) : {};
    const headers = new Headers({ "content-type": part.contentType, "webhook-id": partId, ...signature });

    const { status, answer, retryAfterMs } = await send({ url, headers, body: part.body, secrets }, outside);
    if (status !== null && status < 300) return { kind: "accepted", more: later.length > 0, answer };
    if (status !== null && FINAL_STATUSES.includes(status)) return { kind: "refused", answer };
    return { kind: "unavailable", answer, retryAfterMs };
  } catch (error) {
    return { kind: "unavailable", answer: messageOf(error), retryAfterMs: 0 };
  }
}

function sign(part: { id: string; body: string; now: number }, name: string, secrets: SecretValues) {
  try {
    return signatureHeaders({ ...part, key: secrets.get(name) ?? "" });
  } catch {
    throw new Error(
      `The secret ${name} cannot sign. Store whsec_ and then base64, such as \`openssl rand -base64 32\` prints.`,
    );
  }
}
