import { createClient } from "../../../src/sdk/client/index.ts";
import { freezeClock } from "../api/clock.ts";
import type { Session } from "../api/session.ts";
import { RECORDING_PATH, type Recording } from "./recording.ts";

const MISSING = {
  code: "not_found",
  message: "The preview has no recording of this. `npm run demo` runs the real thing.",
};

/** The real client and pages, over recorded replies. */
export async function previewSession(): Promise<Session> {
  const { recorded_at, replies }: Recording = await (await fetch(RECORDING_PATH)).json();
  freezeClock(Date.parse(recorded_at));

  async function replay(target: string, { method }: RequestInit): Promise<Response> {
    const reply = method === "GET" ? replies[target] : undefined;
    if (!reply) return Response.json({ error: MISSING }, { status: 404 });
    // A stream of events stays open, as that of a run which was still waiting did.
    const body = reply.type.startsWith("text/event-stream")
      ? new ReadableStream({ start: (stream) => stream.enqueue(new TextEncoder().encode(reply.body)) })
      : reply.body;
    return new Response(body, { headers: { "content-type": reply.type } });
  }

  const client = createClient({ url: "", token: "preview", fetch: replay });
  return { client, url: "", token: null, me: { id: "preview", name: "Preview", scopes: ["read"], agents: null } };
}
