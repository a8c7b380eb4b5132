import { HoldfastError } from "../../contract/errors.ts";
import type { EventPage } from "../runs/steps/follow.ts";

/** Proxies close idle streams, so a comment is sent at this interval. */
export const KEEP_ALIVE_MS = 15_000;

/** Compression would buffer events until it had a full block. */
export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "content-encoding": "identity",
};

export type ReadEvents = (position: { after: number; waitMs: number }) => Promise<EventPage>;

/**
 * Reads pages through one RPC session with the run's object, which opens on first use and ends with the request. A
 * streaming model produces ten pages a second, so one subrequest each would reach the limit in minutes.
 */
export function overOneRpcSession(open: () => Promise<ReadEvents>): ReadEvents {
  let session: ReadEvents | undefined;
  return async (position) => {
    session ??= await open();
    return session(position);
  };
}

/** Where a stream begins: after the event that `Last-Event-ID` names. */
export function positionOf(lastEventId: string | undefined): number {
  if (lastEventId && !/^\d{1,15}$/.test(lastEventId)) {
    throw new HoldfastError("invalid_request", "Last-Event-ID must be the `id` of an event of this run.");
  }
  return Number(lastEventId || 0);
}

const textOf = ({ events }: EventPage): string =>
  events.map(({ id, event, data }) => `id: ${id}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`).join("") ||
  ":\n\n";

/** A run's events as SSE, from `first` to its end. The next page is read only when the client has taken the last. */
export function eventStream(first: EventPage, read: ReadEvents): Response {
  if (first.ended) return new Response(textOf(first), { headers: STREAM_HEADERS });
  let page = first;
  const send = (controller: ReadableStreamDefaultController<Uint8Array>) => {
    controller.enqueue(new TextEncoder().encode(textOf(page)));
    if (page.ended) controller.close();
  };

  const body = new ReadableStream<Uint8Array>({
    start: send,
    async pull(controller) {
      page = await read({ after: page.next, waitMs: KEEP_ALIVE_MS });
      send(controller);
    },
  });
  return new Response(body, { headers: STREAM_HEADERS });
}
