import { unreachable } from "../sdk/client/api-error.ts";

/** The bytes of what `client.raw` gave. A connection that breaks part-way is reported as one that never answered is. */
export async function* bodyOf({ body }: Response, { url }: { url: string }): AsyncGenerator<Uint8Array> {
  try {
    yield* body ?? [];
  } catch (error) {
    throw unreachable(url, error);
  }
}
