import { createParser } from "eventsource-parser";
import { MIB } from "../contract/limits.ts";
import type { Answer, Decoder } from "./adapter.ts";
import type { Watchdog } from "./watchdog.ts";

/** Fits 128,000 tokens sent one per event, and stops a server that streams forever. */
const MAX_STREAM_BYTES = 64 * MIB;
/** A single event, or a response that is not streamed, must fit in memory. */
const MAX_DOCUMENT_CHARACTERS = 8 * MIB;
/** Draining the response lets the socket be reused, but is only worth a short wait. */
const CLOSING_WAIT_MS = 250;

/**
 * Feeds a response to its decoder, and throws unless the answer is complete. Avoids the SDKs' stream readers, which
 * hide the pings that show a slow model is alive and treat a non-streamed response as empty.
 */
export async function readReply(response: Response, decoder: Decoder, watchdog: Watchdog): Promise<Answer> {
  let answer: Answer | undefined;
  let format: "events" | "document" | undefined;
  let document = "";
  const parser = createParser({
    maxBufferSize: MAX_DOCUMENT_CHARACTERS,
    onEvent({ data }) {
      if (data && !watchdog.signal.aborted) answer ??= decoder.event(data);
    },
    onError(error) {
      if (error.type === "max-buffer-size-exceeded") throw new Error("an event of the reply is larger than 8 MiB");
    },
  });

  function onText(text: string) {
    // Content types are unreliable, so detect the format: no server-sent event starts with a bracket.
    if (!format && /\S/.test(text)) format = /^\s*[{[]/.test(text) ? "document" : "events";
    if (format === "events") parser.feed(text);
    else if (format) document += text;
    if (document.length > MAX_DOCUMENT_CHARACTERS) throw new Error("the reply is larger than 8 MiB");
    if (answer) watchdog.abortAfter(CLOSING_WAIT_MS);
  }

  const readError = await readText(response, watchdog, onText);
  const decoded = !readError && format === "document" && decoder.document(document);
  if (decoded) return { ...decoded, isWhole: true };
  // Some servers leave the blank line off their last event.
  if (!readError && !answer && format === "events") parser.feed("\n\n");
  answer ??= decoder.onStreamEnd?.();
  if (answer) return answer;
  throw readError ?? new Error("the reply ended before the model had finished");
}

/** Returns an error if the connection was lost. Errors from `onText` propagate. */
async function readText(
  response: Response,
  watchdog: Watchdog,
  onText: (text: string) => void,
): Promise<Error | undefined> {
  const reader = response.body?.getReader();
  if (!reader) return undefined;
  const cancel = () => void reader.cancel().catch(() => {});
  watchdog.signal.addEventListener("abort", cancel, { once: true });

  const utf8 = new TextDecoder();
  for (let bytes = 0; !watchdog.signal.aborted; ) {
    let chunk: ReadableStreamReadResult<Uint8Array>;
    try {
      chunk = await reader.read();
    } catch (cause) {
      return new Error("the connection was lost", { cause });
    }
    if (chunk.done) break;
    watchdog.reset();
    bytes += chunk.value.byteLength;
    if (bytes > MAX_STREAM_BYTES) throw new Error("the reply is larger than 64 MiB");
    onText(utf8.decode(chunk.value, { stream: true }));
  }
  return watchdog.signal.aborted ? new Error("the call was stopped") : undefined;
}
