import { messageOf } from "../contract/errors.ts";
import { MIB } from "../contract/limits.ts";
import { RemoteReply } from "../contract/remote.ts";
import type { PriceSetting } from "../contract/settings.ts";
import { parseOrThrow } from "../contract/validation.ts";
import type { ModelStreamEvent } from "./adapter.ts";
import type { FailedCall } from "./errors.ts";
import { decodeRemote } from "./remote.ts";
import type { CallErrorKind, CallOutcome, JsonObject } from "./types.ts";
import type { Watchdog } from "./watchdog.ts";

/** An answer is stored in one row of SQLite, which holds 2 MB. */
const MAX_REPLY_BYTES = MIB;
const MAX_QUOTED_CHARACTERS = 500;

/** A provider defined in the deployment's code. Uses the same request and reply formats as a remote model. */
export interface CodeProvider {
  /** Keyed by PROVIDER/NAME. */
  prices: Record<string, PriceSetting>;
  /** Rejects as soon as `signal` aborts. */
  call(body: JsonObject, options: { signal: AbortSignal; stream(text: string): void }): Promise<unknown>;
}

export type CodeProviders = ReadonlyMap<string, CodeProvider>;

interface CodeCall {
  name: string;
  provider: CodeProvider;
  body: JsonObject;
  watchdog: Watchdog;
  emit(event: ModelStreamEvent): void;
}

/** Never throws. A failure is free only if the provider replies with `error` before it streams any text. */
export async function callCode({ name, provider, body, watchdog, emit }: CodeCall): Promise<CallOutcome> {
  const { signal } = watchdog;
  const failure = (fault: CallErrorKind, what: string, error: unknown, billable = true): FailedCall => {
    const message = `The provider ${name} ${what}: ${messageOf(error).slice(0, MAX_QUOTED_CHARACTERS).toWellFormed()}`;
    return { kind: "failed", fault, message, billable, usage: null };
  };
  let hasStreamed = false;
  function stream(text: string): void {
    if (typeof text !== "string") throw new TypeError("`stream` takes a string.");
    watchdog.reset();
    if (signal.aborted || text === "") return;
    hasStreamed = true;
    emit({ type: "text", text });
  }

  let returned: unknown;
  try {
    returned = await provider.call(body, { signal, stream });
  } catch (error) {
    return failure("transient", "was interrupted", error);
  } finally {
    // Ignore anything that the provider streams after it returns.
    watchdog.abort();
  }

  let reply: RemoteReply;
  try {
    const json = JSON.stringify(returned ?? null);
    if (Buffer.byteLength(json) > MAX_REPLY_BYTES) throw new Error(`It is over ${MAX_REPLY_BYTES / MIB} MiB.`);
    reply = parseOrThrow(RemoteReply, JSON.parse(json));
  } catch (error) {
    return failure("rejected", "returned an invalid reply", error);
  }
  if (reply.error)
    return failure(reply.error.retry ? "transient" : "rejected", "failed", reply.error.message, hasStreamed);
  if (!hasStreamed && reply.text) emit({ type: "text", text: reply.text });
  return decodeRemote(reply);
}
