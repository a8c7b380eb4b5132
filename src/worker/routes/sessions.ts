import { SessionName } from "../../contract/fields.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { actorOf } from "../../core/auth/callers.ts";
import { pinFor } from "../../core/http/pins.ts";
import type { ExportPage } from "../../core/sessions/export.ts";
import { streamOf } from "../../storage/streams.ts";
import { agentOf, type Env } from "../env.ts";
import { type App, route } from "../http/route.ts";
import { asDownload } from "./files.ts";

const EXPORT_TYPES = { jsonl: "application/jsonl; charset=utf-8", markdown: "text/markdown; charset=utf-8" };

const sessionsOf = (env: Env, { agent }: { agent: string }) => agentOf(env, agent).sessions;

export function sessionRoutes(app: App): void {
  route(app, "GET /v1/agents/{agent}/sessions", ({ env, params, query }) => sessionsOf(env, params).list(query));

  route(app, "GET /v1/agents/{agent}/sessions/{session}", ({ env, params, query }) =>
    sessionsOf(env, params).read(params.session, query),
  );

  route(app, "PATCH /v1/agents/{agent}/sessions/{session}", async (call) => {
    const { env, params, body } = call;
    const commit = body.commit && (await pinFor(call, body.commit));
    return sessionsOf(env, params).configure(parseOrRefuse(SessionName, params.session), { ...body, commit });
  });

  route(app, "DELETE /v1/agents/{agent}/sessions/{session}", async ({ env, params, caller }) => {
    await sessionsOf(env, params).erase(params.session, actorOf(caller));
    return { deleted: true as const };
  });

  route(app, "POST /v1/agents/{agent}/sessions/{session}/fork", ({ env, params, body }) =>
    sessionsOf(env, params).fork(params.session, body),
  );

  route(app, "GET /v1/agents/{agent}/sessions/{session}/export", async ({ env, params, query: { format } }) => {
    const read = (after: number): Promise<ExportPage> =>
      sessionsOf(env, params).exportPage(params.session, { format, after });
    // The first page is read before the reply begins, so that a missing session is a 404.
    const first = await read(0);
    async function* texts() {
      for (let page = first; page.next !== undefined; page = await read(page.next)) yield Buffer.from(page.text);
    }
    return asDownload(streamOf(texts()), EXPORT_TYPES[format]);
  });
}
