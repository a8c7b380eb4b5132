import type { ErrorObject } from "../../contract/fields.ts";
import { STREAM_HEADERS, toFailure } from "../../core/index.ts";
import { streamOf } from "../../storage/streams.ts";

/** SSE in the format of OpenAI and the AI SDK: JSON on each `data:` line, then `[DONE]`. Null sends a keep-alive. */
export function dataStream(
  chunks: AsyncIterable<object | null>,
  lastChunkOnError: (error: ErrorObject) => object,
  headers = {},
): Response {
  const line = (data: string) => Buffer.from(`data: ${data}\n\n`);
  async function* lines() {
    try {
      for await (const chunk of chunks) yield chunk ? line(JSON.stringify(chunk)) : Buffer.from(":\n\n");
    } catch (error) {
      yield line(JSON.stringify(lastChunkOnError(toFailure(error))));
    }
    yield line("[DONE]");
  }
  return new Response(streamOf(lines()), { headers: { ...STREAM_HEADERS, ...headers } });
}
