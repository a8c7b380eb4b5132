import { randomKey } from "../../../src/sdk/client/start.ts";

/** After this long, an identical request counts as a new action. */
const KEY_TTL_MS = 10 * 60_000;

/** The key of each POST that may have been processed but whose response has not arrived. */
const unanswered = new Map<string, { key: string; sentAt: number }>();

/** Gives every POST an Idempotency-Key, and the same key again if it is repeated after its reply was lost. */
export async function idempotentFetch(url: string, init: RequestInit): Promise<Response> {
  if (init.method !== "POST") return fetch(url, init);
  for (const [request, { sentAt }] of unanswered) if (Date.now() - sentAt > KEY_TTL_MS) unanswered.delete(request);

  const request = `${url} ${init.body}`;
  const key = unanswered.get(request)?.key ?? randomKey();
  unanswered.set(request, { key, sentAt: Date.now() });
  const headers = new Headers(init.headers);
  headers.set("idempotency-key", key);

  const response = await fetch(url, { ...init, headers });
  // The connection can also break in the middle of the body.
  await response.clone().arrayBuffer();
  if (response.ok) unanswered.delete(request);
  return response;
}
