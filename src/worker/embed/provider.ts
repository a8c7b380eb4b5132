import * as z from "zod";
import type { RemoteReply, RemoteRequest } from "../../contract/remote.ts";
import { PriceSetting } from "../../contract/settings.ts";
import type { CodeProvider } from "../../models/code.ts";
import { withDeadline } from "./deadline.ts";
import { Callable, checked } from "./options.ts";

export type ModelRequest = RemoteRequest;
export type ModelReply = RemoteReply;

export interface ModelCall {
  env: Cloudflare.Env;
  /** Aborts when the run is cancelled, or the call has been silent for too long. */
  signal: AbortSignal;
  /** Shows the next piece of the answer to whoever follows the run. The reply's `text` is still the whole of it. */
  stream(text: string): void;
}

export interface Provider {
  /** By the model's name, in dollars a million tokens. A model with no price here or in the settings is refused. */
  prices?: Record<string, PriceSetting>;
  /** Makes one attempt, whose worst case has been held. It must keep to `max_output_tokens`, and never retry. */
  call(request: ModelRequest, call: ModelCall): ModelReply | Promise<ModelReply>;
}

const Definition = z.strictObject({ prices: z.record(z.string(), PriceSetting).default({}), call: Callable });

/** @internal */
export function adoptProvider(name: string, given: Provider): (env: Cloudflare.Env) => CodeProvider {
  const stated = checked(`the provider ${name}`, Definition, given).prices;
  const prices = Object.fromEntries(Object.entries(stated).map(([model, price]) => [`${name}/${model}`, price]));
  return (env) => ({
    prices,
    call: (body, { signal, stream }) =>
      // A copy, as a server would get: the body shares its parts with the run's history.
      withDeadline({ signal }, (signal) => given.call(JSON.parse(JSON.stringify(body)), { env, signal, stream })),
  });
}
