import { HoldfastError } from "../../contract/errors.ts";
import {
  agentOf,
  asDownload,
  type Call,
  type CallContext,
  committerOf,
  eventStream,
  helperBatch,
  idempotencyKey,
  isAdmin,
  isCallersRun,
  isImported,
  isPrivateRunId,
  listRuns,
  newPrivateRunId,
  overOneRpcSession,
  ownerOfId,
  positionOf,
  type RouteHandlers,
  type RunRequest,
  readImported,
  respondWithRun,
  toJsonSchema,
} from "../../core/index.ts";
import { ownerOf } from "../../storage/ids.ts";

export const runRoutes: RouteHandlers = {
  "POST /v1/agents/{agent}/runs": async (call) => {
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
    const output = output_schema && { output_schema: toJsonSchema(output_schema, "keep") };
    const request: RunRequest = {
      task: { kind: "conversation", ...options, ...output },
      trigger: "api",
      session,
      ancestors: [],
      critical,
      pin: commit && (await agentOf(call.platform, call.params.agent).resolvePin(commit, call.caller)),
      timeoutS: timeout_s,
    };
    return respondWithRun(call, request, { waitS: wait_s, onBusy: on_busy, attachments });
  },

  "POST /v1/agents/{agent}/helpers": (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const request = {
      task: helperBatch(options),
      trigger: "helper",
      session: null,
      ancestors: [],
      timeoutS: timeout_s,
    };
    return respondWithRun(call, request, { waitS: wait_s });
  },

  "POST /v1/agents/{agent}/delegations": (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const task = { kind: "delegations" as const, ...options };
    const request = { task, trigger: "api", session: null, ancestors: [], timeoutS: timeout_s };
    return respondWithRun(call, request, { waitS: wait_s });
  },

  "POST /v1/runs/{id}/retry": retry,

  "GET /v1/runs": ({ platform, query, caller }) => listRuns(platform.ledger, query, caller.agents),

  "GET /v1/runs/{id}": (call) => {
    const { id } = call.params;
    const owner = ownerStub(call, id);
    return isImported(id) ? readImported(call.platform.ledger, id) : owner().getRun(id, { waitS: call.query.wait_s });
  },

  "GET /v1/runs/{id}/events": (call) => follow(call, call.params.id),

  "GET /v1/runs/{id}/calls": (call) => {
    const { id } = call.params;
    const owner = ownerStub(call, id);
    return isImported(id) ? { items: [], next_cursor: null } : owner().listCalls(id, call.query);
  },

  "GET /v1/runs/{id}/outputs/{ref}": async (call) => {
    const bytes = await ownerStub(call, call.params.id)().readOutput(call.params.id, call.params.ref);
    if (!bytes)
      throw new HoldfastError(
        "not_found",
        "The run has no such output. Only a truncated output is stored separately, and it includes its path.",
      );
    return asDownload(bytes, "text/plain; charset=utf-8");
  },

  "GET /v1/runs/{id}/attachments/{position}": async (call) => {
    const { id, position } = call.params;
    const { bytes, mediaType } = await ownerStub(call, id)().readAttachment(id, Number(position));
    return asDownload(bytes, mediaType);
  },

  "POST /v1/runs/{id}/messages": (call) =>
    ownerStub(call, call.params.id)().steerRun(call.params.id, call.body.input, idempotencyKey(call.req)),
};

async function retry(call: Call<"POST /v1/runs/{id}/retry">): Promise<Response> {
  const { params, body, caller } = call;
  const owner = ownerStub(call, params.id);
  if (isImported(params.id))
    throw new HoldfastError("conflict", "An imported run ran elsewhere, so it cannot be retried. Start a new run.");
  const agent = ownerOf(params.id);
  const request = await owner().planRetry(params.id, {
    ...committerOf(caller),
    mayLiftCaps: isAdmin(caller),
    mayPin: isAdmin(caller) || caller.scopes.includes("write"),
  });
  const isPrivate = isPrivateRunId(params.id);
  // Another token's run may reach agents that this one may not use.
  if (isPrivate && caller.agents && !isCallersRun(caller, params.id))
    throw new HoldfastError(
      "forbidden",
      "This run belongs to another token, and a confined token may retry only its own.",
    );
  return respondWithRun({ ...call, params: { agent } }, request, {
    waitS: body.wait_s,
    ...(isPrivate && { id: newPrivateRunId(agent, caller) }),
  });
}

async function follow(call: CallContext, id: string): Promise<Response> {
  const owner = ownerStub(call, id);
  const after = positionOf(call.req.header("last-event-id"));
  if (isImported(id)) {
    const events = [{ id: 1, event: "run.ended" as const, data: await readImported(call.platform.ledger, id) }];
    const page = { events: events.slice(after), next: 1, ended: true };
    return eventStream(page, async () => page);
  }
  // Read before the headers go out, so that an unknown run is a 404.
  const first = await owner().events(id, { after, waitMs: 0 });
  const read = overOneRpcSession(() => owner().openEvents(id));
  return eventStream(first, read);
}

/** Checks the id at once, and gives a new stub for its agent at each use. */
function ownerStub({ platform, caller }: CallContext, id: string) {
  const agent = ownerOfId(caller, id);
  return () => agentOf(platform, agent);
}
