import { Webhook } from "standardwebhooks";

/** The headers of a Standard Webhooks message. A key without the `whsec_` prefix is used as it is written. */
export function signatureHeaders(message: { id: string; body: string; key: string; now: number }) {
  const { id, body, key, now } = message;
  const signer = key.startsWith("whsec_")
    ? new Webhook(key)
    : new Webhook(new TextEncoder().encode(key), { format: "raw" });
  return {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now / 1000)),
    "webhook-signature": signer.sign(id, new Date(now), body),
  };
}
