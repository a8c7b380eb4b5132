import type { RemoteReply, RemoteRequest } from "../contract/remote.ts";
import { PriceSetting } from "../contract/settings.ts";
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
