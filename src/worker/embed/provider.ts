import * as z from "zod";
import type { RemoteReply, RemoteRequest } from "../../contract/remote.ts";
import { PriceSetting } from "../../contract/settings.ts";
import type { CodeProvider } from "../../models/code.ts";
import { withDeadline } from "../deadline.ts";
import { Callable, parseOption } from "./options.ts";

export type ModelRequest = RemoteRequest;
export type ModelReply = RemoteReply;

export interface ModelCall {
  env: Cloudflare.Env;
  /** Aborts when the run is cancelled, or the call has been silent for too long. */
  signal: AbortSignal;
  /** Streams the next piece of the answer to the run's listeners. The reply's `text` must still be complete. */
  stream(text: string): void;
}

export interface Provider {
  /** By model name, in dollars per million tokens. A model with no price here or in the settings is refused. */
  prices?: Record<string, PriceSetting>;
  /** Makes one attempt, whose worst-case cost is already held. It must respect `max_output_tokens` and never retry. */
  call(request: ModelRequest, call: ModelCall): ModelReply | Promise<ModelReply>;
}

const Definition = z.strictObject({ prices: z.record(z.string(), PriceSetting).default({}), call: Callable });

/** @internal */
export function adaptProvider(name: string, definition: Provider): (env: Cloudflare.Env) => CodeProvider {
  const stated = parseOption(`the provider ${name}`, Definition, definition).prices;
  const prices = Object.fromEntries(Object.entries(stated).map(([model, price]) => [`${name}/${model}`, price]));
  return (env) => ({
    prices,
    call: (body, { signal, stream }) =>
      // A copy, as a server would get: the body shares its parts with the run's history.
      withDeadline({ signal }, (signal) => definition.call(JSON.parse(JSON.stringify(body)), { env, signal, stream })),
  });
}
