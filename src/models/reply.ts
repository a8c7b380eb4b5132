import { createParser } from "eventsource-parser";
import { MIB } from "../contract/limits.ts";
import type { Answer, Decoder } from "./adapter.ts";
import type { Watchdog } from "./watchdog.ts";

/** Room for 128,000 tokens with a frame of their own each, and an end to a server that never stops. */
const MAX_STREAM_BYTES = 64 * MIB;
/** One event, or a reply that is not streamed, is held in memory whole. */
const MAX_DOCUMENT_CHARACTERS = 8 * MIB;
/** Reading on to the end lets the socket be used again, which is worth only a moment. */
const CLOSING_WAIT_MS = 250;

/**
 * Feeds a reply to its decoder, and throws unless it held a whole answer. The SDKs' own readers are not used: they hide
 * the pings that show a slow model to be alive, and read a reply that is not a stream as an empty one.
 */
export async function readReply(response: Response, decoder: Decoder, watchdog: Watchdog): Promise<Answer> {
  let answer: Answer | undefined;
  let form: "events" | "document" | undefined;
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

  function take(text: string) {
    // Content types are not to be trusted here, and no event starts with a bracket.
    if (!form && /\S/.test(text)) form = /^\s*[{[]/.test(text) ? "document" : "events";
    if (form === "events") parser.feed(text);
    else if (form) document += text;
    if (document.length > MAX_DOCUMENT_CHARACTERS) throw new Error("the reply is larger than 8 MiB");
    if (answer) watchdog.hurry(CLOSING_WAIT_MS);
  }

  const lost = await readText(response, watchdog, take);
  const whole = !lost && form === "document" && decoder.whole(document);
  if (whole) return { ...whole, isWhole: true };
  // Some servers leave the blank line off their last event.
  if (!lost && !answer && form === "events") parser.feed("\n\n");
  answer ??= decoder.soFar?.();
  if (answer) return answer;
  throw lost ?? new Error("the reply ended before the model had finished");
}

/** Gives the reason if the connection was lost. What `take` throws is thrown on. */
async function readText(
  response: Response,
  watchdog: Watchdog,
  take: (text: string) => void,
): Promise<Error | undefined> {
  const reader = response.body?.getReader();
  if (!reader) return undefined;
  const hangUp = () => void reader.cancel().catch(() => {});
  watchdog.signal.addEventListener("abort", hangUp, { once: true });

  const utf8 = new TextDecoder();
  for (let bytes = 0; !watchdog.signal.aborted; ) {
    let chunk: ReadableStreamReadResult<Uint8Array>;
    try {
      chunk = await reader.read();
    } catch (cause) {
      return new Error("the connection was lost", { cause });
    }
    if (chunk.done) break;
    watchdog.heard();
    bytes += chunk.value.byteLength;
    if (bytes > MAX_STREAM_BYTES) throw new Error("the reply is larger than 64 MiB");
    take(utf8.decode(chunk.value, { stream: true }));
  }
  return watchdog.signal.aborted ? new Error("the call was stopped") : undefined;
}
