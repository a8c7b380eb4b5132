import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { RunEvent } from "../../contract/events.ts";
import { isApiError, unexpectedReply } from "./api-error.ts";
import { isTransient, pause } from "./retry.ts";

export interface FollowOptions {
  signal?: AbortSignal;
  /** The delay before each reconnect. A successful connection resets it. After the last, the error is thrown. */
  retryDelaysMs?: readonly number[];
  /** Retries `not_found`, for a run that may not exist yet, such as a child that `child.started` just announced. */
  isDue?: boolean;
}

interface Source {
  url: string;
  retryDelaysMs: readonly number[];
  connect(headers: Record<string, string>): Promise<Response>;
}

export async function* followEvents(options: Source & FollowOptions): AsyncGenerator<RunEvent> {
  const { url, connect, signal, retryDelaysMs, isDue } = options;
  const headers: Record<string, string> = { accept: "text/event-stream" };

  for (let retries = 0; ; retries++) {
    try {
      const response = await connect(headers);
      if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
        throw unexpectedReply(url, response);
      }
      retries = 0;
      for await (const message of readMessages(response.body)) {
        if (!message.id || !message.event) continue;
        const event = parseEvent(message);
        headers["last-event-id"] = message.id;
        yield event;
        if (event.event === "run.ended") return;
      }
    } catch (error) {
      const isEarly = isDue && isApiError(error, "not_found");
      if (!(isTransient(error) || isEarly) || retries >= retryDelaysMs.length) throw error;
    }
    await pause(retryDelaysMs[retries] ?? 0, signal);
  }
}

/** Like responses, events are not validated. */
function parseEvent({ id, event, data }: EventSourceMessage): RunEvent {
  return { id: Number(id), event, data: JSON.parse(data) } as RunEvent;
}

/** Ends without an error if the connection drops. A partial message is discarded, and resent after reconnecting. */
async function* readMessages(body: ReadableStream<Uint8Array>): AsyncGenerator<EventSourceMessage> {
  const parsed: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => parsed.push(message) });
  const decoder = new TextDecoder();
  // Not every browser can iterate over a stream.
  const reader = body.getReader();
  try {
    for (;;) {
      const chunk = await reader.read().catch(() => undefined);
      if (!chunk || chunk.done) return;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* parsed.splice(0);
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}
