import { HoldfastError } from "../../contract/errors.ts";
import { actorOf, committerOf, isAdmin } from "../../core/auth/callers.ts";
import { eventStream, inOneSession, positionOf } from "../../core/http/event-stream.ts";
import { toJsonSchema } from "../../core/http/generated-schema.ts";
import { pinFor } from "../../core/http/pins.ts";
import { idempotencyKey, type Request, runReply, start } from "../../core/http/start-run.ts";
import { readImported } from "../../core/ledger/imported.ts";
import { isImported } from "../../core/ledger/imported-id.ts";
import { listRuns } from "../../core/ledger/lists.ts";
import { helperBatch } from "../../core/runs/batches/helper-request.ts";
import type { RunRequest } from "../../core/runs/steps/steps.ts";
import { acknowledgeEscalation } from "../../features/alerts/list.ts";
import { readerOf } from "../../features/alerts/routes.ts";
import { COORDINATOR, isOwnGoal, newGoalId } from "../../features/goals/coordinator.ts";
import { ownerOf } from "../../storage/ids.ts";
import { ledgerOf } from "../env.ts";
import { type App, type Call, ownerOfId, route } from "../http/route.ts";
import { asDownload } from "./files.ts";

export function runRoutes(app: App): void {
  route(app, "POST /v1/agents/{agent}/runs", async (call) => {
    const {
      session = null,
      commit,
      attachments,
      critical,
      on_busy,
      timeout_s,
      wait_s,
      output_schema,
      ...options
    } = call.body;
    if (critical && !isAdmin(call.caller))
      throw new HoldfastError("forbidden", "Only an admin token may start a `critical` run.");
    const request: RunRequest = {
      task: {
        kind: "conversation",
        ...options,
        ...(output_schema && { output_schema: toJsonSchema(output_schema, "keep") }),
      },
      trigger: "api",
      session,
      ancestors: [],
      critical,
      pin: commit && (await pinFor(call, commit)),
      timeoutS: timeout_s,
    };
    return start(call, request, { waitS: wait_s, onBusy: on_busy, attachments });
  });

  route(app, "POST /v1/agents/{agent}/helpers", (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const request: RunRequest = {
      task: helperBatch(options),
      trigger: "helper",
      session: null,
      ancestors: [],
      timeoutS: timeout_s,
    };
    return start(call, request, { waitS: wait_s });
  });

  route(app, "POST /v1/agents/{agent}/delegations", (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const request: RunRequest = {
      task: { kind: "delegations", ...options },
      trigger: "api",
      session: null,
      ancestors: [],
      timeoutS: timeout_s,
    };
    return start(call, request, { waitS: wait_s });
  });

  route(app, "POST /v1/runs/{id}/retry", retry);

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
    const run = await ownerOfId(call, params.id)().review.resolve(
      params.id,
      body,
      actorOf(caller),
      idempotencyKey(call.context.req),
    );
    await acknowledgeEscalation(readerOf(call), params.id);
    return runReply(run);
  });

  route(app, "GET /v1/runs/{id}/attachments/{position}", async (call) => {
    const { id, position } = call.params;
    const { bytes, mediaType } = await ownerOfId(call, id)().readAttachment(id, Number(position));
    return asDownload(bytes, mediaType);
  });

  route(app, "POST /v1/runs/{id}/messages", (call) =>
    ownerOfId(call, call.params.id)().steerRun(call.params.id, call.body.input, idempotencyKey(call.context.req)),
  );

  route(app, "POST /v1/runs/{id}/cancel", (call) => ownerOfId(call, call.params.id)().cancelRun(call.params.id));
}

async function retry(call: Call<"POST /v1/runs/{id}/retry">): Promise<Response> {
  const { params, body, caller } = call;
  const owner = ownerOfId(call, params.id);
  if (isImported(params.id))
    throw new HoldfastError("conflict", "An imported run ran elsewhere, so it cannot be retried. Start a new run.");
  const agent = ownerOf(params.id);
  const request = await owner().planRetry(params.id, {
    ...committerOf(caller),
    mayLiftCaps: isAdmin(caller),
    mayPin: isAdmin(caller) || caller.scopes.includes("write"),
  });
  const isGoal = agent === COORDINATOR && request.trigger === "goal";
  // Another token's goal may reach agents that this one may not use.
  if (isGoal && caller.agents && !isOwnGoal(caller, params.id))
    throw new HoldfastError("forbidden", "A confined token may retry only its own goals.");
  return start({ ...call, params: { agent } }, request, {
    waitS: body.wait_s,
    ...(isGoal && { id: newGoalId(caller) }),
  });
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
