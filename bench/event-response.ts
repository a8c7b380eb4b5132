export type Emit = (event: string, data: object) => void;

/** Streams what `work` emits as SSE, as the floor and the peer answer a run. */
export function eventResponse(work: (emit: Emit) => Promise<void>): Response {
  const encoder = new TextEncoder();
  const events = new ReadableStream({
    async start(controller) {
      await work((event, data) =>
        controller.enqueue(encoder.encode(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`)),
      );
      controller.close();
    },
  });
  return new Response(events, { headers: { "content-type": "text/event-stream", "content-encoding": "identity" } });
}
