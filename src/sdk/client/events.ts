import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { RunEvent } from "../../contract/events.ts";
import { ApiError, unexpectedReply } from "./api-error.ts";
import { mayPass, pause } from "./retry.ts";

export interface FollowOptions {
  signal?: AbortSignal;
  /** The pause before each try to connect again. It starts over on every connection; past its end, the error is thrown. */
  retryDelaysMs?: readonly number[];
  /** The run may not be there yet, as a child is not when `child.started` names it, so `not_found` is tried again. */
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
      for await (const message of messagesOf(response.body)) {
        if (!message.id || !message.event) continue;
        const event = eventOf(message);
        headers["last-event-id"] = message.id;
        yield event;
        if (event.event === "run.ended") return;
      }
    } catch (error) {
      const isEarly = isDue && error instanceof ApiError && error.code === "not_found";
      if (!(mayPass(error) || isEarly) || retries >= retryDelaysMs.length) throw error;
    }
    await pause(retryDelaysMs[retries] ?? 0, signal);
  }
}

/** Like every reply, an event's data is trusted to fit its name. */
function eventOf({ id, event, data }: EventSourceMessage): RunEvent {
  return { id: Number(id), event, data: JSON.parse(data) } as RunEvent;
}

/** Ends quietly when the connection breaks; a message that was cut short is dropped, and comes again. */
async function* messagesOf(body: ReadableStream<Uint8Array>): AsyncGenerator<EventSourceMessage> {
  const arrived: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => arrived.push(message) });
  const decoder = new TextDecoder();
  // A reader, because not every browser can iterate over a stream.
  const reader = body.getReader();
  try {
    for (;;) {
      const chunk = await reader.read().catch(() => undefined);
      if (!chunk || chunk.done) return;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* arrived.splice(0);
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}
