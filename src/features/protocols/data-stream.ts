import type { ErrorObject } from "../../contract/fields.ts";
import { refusalOf, STREAM_HEADERS } from "../../core/index.ts";
import { streamOf } from "../../storage/streams.ts";

interface Options {
  /** The last chunk, if reading the others fails. */
  onError(error: ErrorObject): object;
  headers: Record<string, string>;
}

/** SSE as OpenAI and the AI SDK have it: a JSON value on each `data:` line, and then `[DONE]`. Null keeps it open. */
export function dataStream(chunks: AsyncIterable<object | null>, { onError, headers }: Options): Response {
  const line = (data: string) => Buffer.from(`data: ${data}\n\n`);
  async function* lines() {
    try {
      for await (const chunk of chunks) yield chunk ? line(JSON.stringify(chunk)) : Buffer.from(":\n\n");
    } catch (error) {
      yield line(JSON.stringify(onError(refusalOf(error))));
    }
    yield line("[DONE]");
  }
  return new Response(streamOf(lines()), { headers: { ...STREAM_HEADERS, ...headers } });
}
