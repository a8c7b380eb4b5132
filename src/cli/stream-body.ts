import { unreachable } from "../sdk/client/api-error.ts";

/** Streams the body of a `client.raw` response. A dropped connection is reported as `unreachable`. */
export async function* streamBody({ body }: Response, { url }: { url: string }): AsyncGenerator<Uint8Array> {
  try {
    yield* body ?? [];
  } catch (error) {
    throw unreachable(url, error);
  }
}
