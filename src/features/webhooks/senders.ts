import { Webhook } from "standardwebhooks";
import { valueAt } from "../../config/templates.ts";
import type { WebhookScheme } from "../../contract/webhooks.ts";
import { sha256 } from "../../storage/ids.ts";
import type { Payload } from "./payload.ts";
import type { HeaderValues } from "./signatures.ts";

// How each sender verifies an endpoint and identifies a retry. These are called only once the signature is verified.

interface Signed {
  headers: HeaderValues;
  payload: Payload;
}

export interface Handshake {
  challenge?: string;
  headers?: HeaderValues;
}

function textAt({ value }: Payload, path: string): string | undefined {
  const found = valueAt(value, path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

/** The answer to a request that only tests the endpoint. */
export function handshakeOf(
  scheme: WebhookScheme,
  { headers, payload }: Signed,
  secret: string,
): Handshake | undefined {
  switch (scheme) {
    case "standard": {
      const challenge = headers["webhook-challenge"];
      if (!challenge) return undefined;
      return { headers: { "webhook-challenge-response": new Webhook(secret).endpointVerificationResponse(challenge) } };
    }
    case "github":
      return headers["x-github-event"] === "ping" ? {} : undefined;
    case "slack":
      if (textAt(payload, "type") === "url_verification") return { challenge: textAt(payload, "challenge") };
      return textAt(payload, "ssl_check") ? {} : undefined;
    case "stripe":
      return undefined;
  }
}

/**
 * Slack posts commands and interactions as forms. It shows its user an error for any status but 200, and takes a body
 * as a message or as an instruction for a modal.
 */
export const wantsEmptyReply = (scheme: WebhookScheme, { headers, payload }: Signed): boolean =>
  scheme === "slack" && /x-www-form-urlencoded/i.test(headers["content-type"] ?? "") && !textAt(payload, "event_id");

/** The same for every attempt of one delivery. It uses only what the signature covers. */
export function identityOf(scheme: WebhookScheme, { headers, payload }: Signed): string {
  switch (scheme) {
    case "standard":
      return sha256(headers["webhook-id"] ?? "");
    case "github":
      // X-GitHub-Delivery is not signed: whoever has seen one delivery could send it again under new ids.
      return sha256(payload.text);
    case "stripe":
      return sha256(textAt(payload, "id") ?? payload.text);
    case "slack": {
      // Commands and interactions have no event_id. Most have a trigger_id, which makes their body unique.
      const time = textAt(payload, "trigger_id") ? "" : headers["x-slack-request-timestamp"];
      return sha256(textAt(payload, "event_id") ?? `${time}:${payload.text}`);
    }
  }
}
