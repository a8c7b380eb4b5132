import { acknowledgeEscalation } from "../alerts/list.ts";
import type { Attachment } from "../contract/attachments.ts";
import { HoldfastError } from "../contract/errors.ts";
import type { Route } from "../contract/routes.ts";
import { readImported } from "../ledger/imported.ts";
import { isImported } from "../ledger/imported-id.ts";
import { listRuns } from "../ledger/lists.ts";
import { agentOf, ledgerOf } from "../objects/env.ts";
import type { Admission } from "../runs/accept.ts";
import type { Order } from "../runs/steps.ts";
import { ownedId, randomId } from "../storage/ids.ts";
import { readerOf } from "./alerts.ts";
import { actorOf, isAdmin } from "./auth.ts";
import { eventStream, inOneSession, positionOf } from "./event-stream.ts";
import { asDownload } from "./files.ts";
import { pinFor } from "./pins.ts";
import { type App, type Call, ownerOfId, route } from "./route.ts";

const MAX_KEY_CHARS = 500;

export function runRoutes(app: App): void {
  route(app, "POST /v1/agents/{agent}/runs", async (call) => {
    const { session = null, commit, attachments, critical, on_busy, timeout_s, wait_s, ...options } = call.body;
    if (critical && !isAdmin(call.caller))
      throw new HoldfastError("forbidden", "Only an admin token may start a `critical` run.");
    const order: Order = {
      task: { kind: "conversation", ...options },
      trigger: "api",
      session,
      ancestors: [],
      critical,
      pin: commit && (await pinFor(call, commit)),
      timeoutS: timeout_s,
    };
    return start(call, order, { waitS: wait_s, onBusy: on_busy, attachments });
  });

  route(app, "POST /v1/agents/{agent}/helpers", (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const order: Order = {
      task: { kind: "helpers", ...options },
      trigger: "helper",
      session: null,
      ancestors: [],
      timeoutS: timeout_s,
    };
    return start(call, order, { waitS: wait_s });
  });

  route(app, "POST /v1/agents/{agent}/delegations", (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const order: Order = {
      task: { kind: "delegations", ...options },
      trigger: "api",
      session: null,
      ancestors: [],
      timeoutS: timeout_s,
    };
    return start(call, order, { waitS: wait_s });
  });

  route(app, "GET /v1/runs", ({ env, query, caller }) => listRuns(ledgerOf(env), query, caller.agents));

  route(app, "GET /v1/runs/{id}", (call) => {
    const { id } = call.params;
    const owner = ownerOfId(call, id);
    return isImported(id) ? readImported(ledgerOf(call.env), id) : owner().getRun(id, { waitS: call.query.wait_s });
  });

  route(app, "GET /v1/runs/{id}/events", (call) => follow(call, call.params.id));

  route(app, "GET /v1/runs/{id}/calls", (call) => {
    const owner = ownerOfId(call, call.params.id);
    return isImported(call.params.id)
      ? { items: [], next_cursor: null }
      : owner().listCalls(call.params.id, call.query);
  });

  route(app, "GET /v1/runs/{id}/outputs/{ref}", async (call) => {
    const bytes = await ownerOfId(call, call.params.id)().readOutput(call.params.id, call.params.ref);
    if (!bytes)
      throw new HoldfastError(
        "not_found",
        "The run has no such output. Only one that was cut is kept apart, and it names its path.",
      );
    return asDownload(bytes, "text/plain; charset=utf-8");
  });

  route(app, "POST /v1/runs/{id}/review", async (call) => {
    const { params, body, caller } = call;
    const run = await ownerOfId(call, params.id)().review.resolve(params.id, body, actorOf(caller));
    await acknowledgeEscalation(readerOf(call), params.id);
    return located(run.id, Response.json(run, { status: run.ended_at ? 200 : 202 }));
  });

  route(app, "GET /v1/runs/{id}/attachments/{position}", async (call) => {
    const { id, position } = call.params;
    const { bytes, mediaType } = await ownerOfId(call, id)().readAttachment(id, Number(position));
    return asDownload(bytes, mediaType);
  });

  route(app, "POST /v1/runs/{id}/messages", (call) =>
    ownerOfId(call, call.params.id)().steerRun(call.params.id, call.body.input),
  );

  route(app, "POST /v1/runs/{id}/cancel", (call) => ownerOfId(call, call.params.id)().cancelRun(call.params.id));
}

type Request = Pick<Call<Route>, "env" | "caller" | "context">;

export async function start(
  call: Request & { params: { agent: string } },
  asked: Order,
  { waitS, attachments, ...more }: Admission & { waitS: number; attachments?: Attachment[] },
): Promise<Response> {
  const { req } = call.context;
  const streams = req.header("accept")?.includes("text/event-stream");

  const admission = {
    id: ownedId(call.params.agent, randomId()),
    key: idempotencyKey(req),
    actor: actorOf(call.caller),
    ...more,
  };
  const agent = () => agentOf(call.env, call.params.agent);
  const order = attachments?.length ? await withAttachments(agent(), asked, attachments) : asked;
  function answer(id: string, reply: Response): Response {
    if (id !== admission.id) reply.headers.set("idempotent-replayed", "true");
    return located(id, reply);
  }
  if (streams) {
    const { id, page } = await agent().streamRun(order, admission, positionOf(req.header("last-event-id")));
    return answer(
      id,
      eventStream(
        page,
        inOneSession(() => agent().openEvents(id)),
      ),
    );
  }
  const run = await agent().startRun(order, admission, { waitS });
  return answer(run.id, Response.json(run, { status: run.ended_at ? 200 : 202 }));
}

function located(id: string, reply: Response): Response {
  reply.headers.set("location", `/v1/runs/${id}`);
  return reply;
}

export async function withAttachments(
  agent: ReturnType<typeof agentOf>,
  order: Order,
  files: Attachment[],
): Promise<Order> {
  const { task, session } = order;
  return task.kind === "conversation"
    ? { ...order, task: { ...task, attachments: await agent.attach(session, files) } }
    : order;
}

export function idempotencyKey(req: Request["context"]["req"]): string | undefined {
  const key = req.header("idempotency-key") || undefined;
  if (key && key.length > MAX_KEY_CHARS)
    throw new HoldfastError("invalid_request", `An Idempotency-Key has at most ${MAX_KEY_CHARS} characters.`);
  return key && `api/${key}`;
}

async function follow(call: Request, id: string): Promise<Response> {
  const owner = ownerOfId(call, id);
  const after = positionOf(call.context.req.header("last-event-id"));
  if (isImported(id)) {
    const events = [{ id: 1, event: "run.ended" as const, data: await readImported(ledgerOf(call.env), id) }];
    const page = { events: events.slice(after), next: 1, ended: true };
    return eventStream(page, async () => page);
  }
  // Read before the headers go out, so that an unknown run is a 404.
  return eventStream(
    await owner().events(id, { after, waitMs: 0 }),
    inOneSession(() => owner().openEvents(id)),
  );
}
