import { HOUR_MS, MINUTE_MS } from "../../../contract/limits.ts";
import type { FailedCall } from "../../../models/errors.ts";
import type { Clock, Database } from "../../../storage/database.ts";
import { retryDelay } from "../../../storage/retry.ts";
import { Signals } from "../../../storage/signals.ts";
import { TransactionalMap } from "../../../storage/transactional.ts";
import { MAX_RETRY_AFTER_MS } from "./backoff.ts";

const PREFIX = "outage/";

/**
 * The longest delay between probes. A refused one is free, but one that is cut off is charged, so those become rare.
 */
const MAX_DELAY_MS = { free: 10_000, charged: MAX_RETRY_AFTER_MS };
/** A probe that takes longer no longer blocks the next one. */
const PROBE_MS = 30_000;
/** After this long without a reply, a server is no longer assumed to be up. */
const KNOWN_UP_MS = 5 * MINUTE_MS;
/** A connection that has not been refused by then has been accepted. */
const REFUSAL_MS = 500;
/** A server may accept calls and never answer the free probe, so a real call is sent this often anyway. */
const FREE_PROBES_MS = HOUR_MS;

/** A model's failures since it last answered. */
export interface Outage {
  /** Calls that failed together count once. */
  failures: number;
  /** How many runs it has affected. One run that keeps failing by itself must not delay the others for long. */
  runs: number;
  charged: number;
  failedAt: number;
  /** When the next probe may be sent. */
  until: number;
  /** The provider has asked for the delay before that probe. */
  isRequested: boolean;
  message: string;
  /** While the server cannot be reached, and until this time, a probe is a free request. */
  freeProbesUntil: number;
  /** One failure proves little, so calls continue until there is a second, or the provider asks for a wait. */
  isConfirmed: boolean;
}

export interface Prober {
  /** The id of the call that it wants to make. */
  callId: string;
  signal: AbortSignal;
}

/**
 * A circuit breaker for each model that one agent calls. While a model fails, one call at a time is sent as a probe.
 * Outages are stored, since an object whose runs all wait is evicted; a healthy model causes no write.
 */
export class Outages {
  readonly #kv: SyncKvStorage;
  readonly #now: Clock;
  readonly #outages: Map<string, Outage>;
  readonly #probes = new Map<string, Prober & { until: number }>();
  readonly #repliedAt = new Map<string, number>();
  readonly #firstCalls = new Map<string, { callId: string; at: number }>();
  readonly #firstCallEnds = new Signals();

  constructor({ db, kv, now }: { db: Database; kv: SyncKvStorage; now: Clock }) {
    this.#kv = kv;
    this.#now = now;
    this.#outages = new TransactionalMap(db);
    for (const [key, outage] of kv.list<Outage>({ prefix: PREFIX }))
      this.#outages.set(key.slice(PREFIX.length), outage);
  }

  confirmed(key: string): Outage | undefined {
    const outage = this.#outages.get(key);
    return outage?.isConfirmed ? outage : undefined;
  }

  /** Whether another call is the probe. */
  isProbing(key: string, callId?: string): boolean {
    const probe = this.#probes.get(key);
    return probe !== undefined && probe.callId !== callId && !probe.signal.aborted && probe.until > this.#now();
  }

  beginProbe(key: string, prober: Prober): void {
    this.#probes.set(key, { ...prober, until: this.#now() + PROBE_MS });
  }

  /**
   * A call that gets no reply is charged. So while a server has not replied lately, one call goes first, and the others
   * wait a moment to see whether its connection is refused.
   */
  afterFirstCall(key: string, callId: string): Promise<void> | undefined {
    const now = this.#now();
    if (now - (this.#repliedAt.get(key) ?? 0) < KNOWN_UP_MS) return undefined;
    const first = this.#firstCalls.get(key);
    if (!first || now - first.at > KNOWN_UP_MS) return void this.#firstCalls.set(key, { callId, at: now });
    const leftMs = first.at + REFUSAL_MS - now;
    return leftMs > 0 && first.callId !== callId ? this.#firstCallEnds.next(key, leftMs) : undefined;
  }

  /** `isFirstOfRun`: the run has not failed on this model since it last had an answer. */
  recordFailure(key: string, failure: FailedCall, call: { startedAt: number; isFirstOfRun: boolean }): void {
    const { message, billable, retryAfterMs, isUnreachable = false } = failure;
    const now = this.#now();
    const before = this.#outages.get(key);
    const isNew = !before || call.startedAt >= before.failedAt;
    const count = (earlier = 0, applies = true) => earlier + (isNew && applies ? 1 : 0);
    const failures = count(before?.failures);
    const runs = count(before?.runs, call.isFirstOfRun);
    const charged = count(before?.charged, billable);
    const delay = Math.max(
      delayAfter(runs, MAX_DELAY_MS.free),
      billable ? delayAfter(charged, MAX_DELAY_MS.charged) : 0,
      Math.min(retryAfterMs ?? 0, MAX_RETRY_AFTER_MS),
    );
    const until = Math.max(now + delay, before?.until ?? 0);
    const isConfirmed = failures > 1 || isUnreachable || retryAfterMs !== undefined || before?.isConfirmed === true;
    const isRequested = retryAfterMs !== undefined && retryAfterMs <= MAX_RETRY_AFTER_MS;
    const freeProbesUntil = !isUnreachable ? 0 : billable || !before ? now + FREE_PROBES_MS : before.freeProbesUntil;
    const outage = { failures, runs, charged, until, isRequested, message, freeProbesUntil, isConfirmed };
    this.#store(key, { ...outage, failedAt: now });
    this.#probes.delete(key);
    this.#firstCallEnds.notify(key);
  }

  /** Records an answer's start. True if that unblocks other calls, as it does unless answers keep breaking off. */
  recordStreaming(key: string): boolean {
    const outage = this.confirmed(key);
    this.#replied(key);
    if (!outage || outage.charged > 1) return false;
    this.#store(key, { ...outage, isConfirmed: false });
    return true;
  }

  /** Records an answer, even a refusal. Returns true if that ends an outage. */
  recordAnswer(key: string): boolean {
    this.#replied(key);
    this.#probes.delete(key);
    if (!this.#outages.delete(key)) return false;
    this.#kv.delete(PREFIX + key);
    return true;
  }

  erase(): void {
    for (const key of this.#outages.keys()) this.#kv.delete(PREFIX + key);
    this.#outages.clear();
  }

  #replied(key: string): void {
    this.#repliedAt.set(key, this.#now());
    this.#firstCallEnds.notify(key);
  }

  #store(key: string, outage: Outage): void {
    this.#kv.put(PREFIX + key, outage);
    this.#outages.set(key, outage);
  }
}

/** Never longer than a run's own delay after as many failures, so it does not hold up a run that fails alone. */
const delayAfter = (count: number, longest: number) => retryDelay(count - 1, longest);
