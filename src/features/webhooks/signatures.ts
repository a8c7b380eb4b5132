import { createHmac, timingSafeEqual } from "node:crypto";
import { Webhook } from "standardwebhooks";
import type { WebhookScheme } from "../../contract/webhooks.ts";

const TOLERANCE_S = 300;

/** By lower-case name. */
export type HeaderValues = Record<string, string>;

/** What a signature may cover. Each scheme takes its own part of it. */
export interface Signable {
  id: string;
  /** Unix seconds. */
  timestamp: string;
  body: Uint8Array;
}

interface Scheme {
  /** The headers without which a delivery cannot be checked. */
  needs: string[];
  /** The timestamp is null where the scheme has none. */
  read(headers: HeaderValues): { id?: string; timestamp: string | null | undefined; signatures: string[] };
  sign(secret: string, signable: Signable): string;
  write(signature: string, signable: Signable): HeaderValues;
}

const hmacHex = (secret: string, prefix: string, body: Uint8Array) =>
  createHmac("sha256", secret).update(prefix).update(body).digest("hex");

const SCHEMES: Record<WebhookScheme, Scheme> = {
  standard: {
    needs: ["webhook-id", "webhook-timestamp", "webhook-signature"],
    read: (headers) => ({
      id: headers["webhook-id"],
      timestamp: headers["webhook-timestamp"],
      signatures: headers["webhook-signature"]?.split(/,? +/) ?? [],
    }),
    sign: (secret, { id, timestamp, body }) => new Webhook(secret).sign(id, new Date(Number(timestamp) * 1000), body),
    write: (signature, { id, timestamp }) => ({
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": signature,
    }),
  },
  github: {
    needs: ["x-hub-signature-256"],
    read: (headers) => ({ timestamp: null, signatures: itemsOf(headers["x-hub-signature-256"]) }),
    sign: (secret, { body }) => `sha256=${hmacHex(secret, "", body)}`,
    write: (signature, { id }) => ({ "x-github-delivery": id, "x-hub-signature-256": signature }),
  },
  stripe: {
    needs: ["stripe-signature"],
    read(headers) {
      const items = itemsOf(headers["stripe-signature"]);
      return { timestamp: items.find((item) => item.startsWith("t="))?.slice("t=".length), signatures: items };
    },
    sign: (secret, { timestamp, body }) => `v1=${hmacHex(secret, `${timestamp}.`, body)}`,
    write: (signature, { timestamp }) => ({ "stripe-signature": `t=${timestamp},${signature}` }),
  },
  slack: {
    needs: ["x-slack-request-timestamp", "x-slack-signature"],
    read: (headers) => ({
      timestamp: headers["x-slack-request-timestamp"],
      signatures: itemsOf(headers["x-slack-signature"]),
    }),
    sign: (secret, { timestamp, body }) => `v0=${hmacHex(secret, `v0:${timestamp}:`, body)}`,
    write: (signature, { timestamp }) => ({ "x-slack-request-timestamp": timestamp, "x-slack-signature": signature }),
  },
};

const itemsOf = (header = ""): string[] => header.split(",").map((item) => item.trim());

/** Why a value cannot be this scheme's key, if it cannot. */
export function keyProblem(scheme: WebhookScheme, secret: string): string | undefined {
  if (secret === "") return "is empty";
  if (scheme !== "standard") return undefined;
  try {
    new Webhook(secret);
    return undefined;
  } catch {
    return "is not a Standard Webhooks key, which is whsec_ followed by base64";
  }
}

/** The headers that a sender of this scheme would add. */
export function signedHeaders(scheme: WebhookScheme, secret: string, signable: Signable): HeaderValues {
  return SCHEMES[scheme].write(SCHEMES[scheme].sign(secret, signable), signable);
}

export type Verification = { ok: true; secret: string } | { ok: false; reason: string };

/** Any one of the delivery's signatures may match any one of the secrets. */
export function verifySignature(
  scheme: WebhookScheme,
  { secrets, headers, body, now }: { secrets: string[]; headers: HeaderValues; body: Uint8Array; now: number },
): Verification {
  const { needs, read, sign } = SCHEMES[scheme];
  const refuse = (reason: string): Verification => ({ ok: false, reason });
  const missing = needs.find((name) => !headers[name]);
  if (missing) return refuse(`The header ${missing} is missing. Sign the delivery as the scheme "${scheme}" asks.`);
  const { id = "", timestamp, signatures } = read(headers);
  if (timestamp !== null && !/^\d{1,12}$/.test(timestamp ?? ""))
    return refuse("The signature has no valid timestamp. Send it in Unix seconds.");

  const secret = secrets.find((candidate) => {
    const expected = Buffer.from(sign(candidate, { id, timestamp: timestamp ?? "", body }));
    return signatures.some((signature) => isSame(Buffer.from(signature), expected));
  });
  if (secret === undefined)
    return refuse("The signature does not match. Check the secret, and that nothing changes the body on its way.");

  const ageS = timestamp === null ? 0 : Math.floor(now / 1000) - Number(timestamp);
  if (Math.abs(ageS) <= TOLERANCE_S) return { ok: true, secret };
  const when = ageS > 0 ? `${ageS} s old` : `${-ageS} s in the future`;
  return refuse(`The signature is ${when}, and ${TOLERANCE_S} s is the most allowed. Check the sender's clock.`);
}

const isSame = (a: Buffer, b: Buffer): boolean => a.length === b.length && timingSafeEqual(a, b);
