import canonicalJson from "fast-json-stable-stringify";
import { HoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { sha256 } from "../../storage/ids.ts";
import type { Runtime } from "./runtime.ts";

const KEY_KEPT_MS = 7 * DAY_MS;

export interface Idempotency {
  key: string;
  /** From `fingerprintOf`: what must match when the key is repeated. With null, the key alone identifies an event, such as a delivery. */
  fingerprint: string | null;
  /** Seven days by default. */
  keyKeptMs?: number;
  /** The key keeps its run even if a cap skips that run. */
  keepIfSkipped?: boolean;
}

/** Pass what the caller sent, and not the resulting `RunRequest`, which differs once the agent has changed. */
export const fingerprintOf = (...request: unknown[]): string => sha256(canonicalJson(request));

export const keyMismatch = () =>
  new HoldfastError(
    "idempotency_mismatch",
    "This Idempotency-Key was used for a different request. Use a new key, or send the same request.",
  );

/** The run that this key has started. A skipped run did nothing, so its key can be used again. */
export function runForKey(
  { log }: Pick<Runtime, "log">,
  { key, fingerprint, keepIfSkipped }: Idempotency,
): string | undefined {
  const row = log.keys.find(sha256(key));
  if (!row || (!keepIfSkipped && log.keys.wasSkipped(row))) return undefined;
  if (fingerprint && row.fingerprint !== sha256(fingerprint)) throw keyMismatch();
  return row.runId;
}

export function rememberKey({ log, now }: Pick<Runtime, "log" | "now">, idempotency: Idempotency, runId: string): void {
  const { key, fingerprint, keyKeptMs = KEY_KEPT_MS } = idempotency;
  log.keys.add({ key: sha256(key), fingerprint: sha256(fingerprint ?? ""), runId, expiresAt: now() + keyKeptMs });
}
