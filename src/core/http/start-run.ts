import type { HonoRequest } from "hono";
import type { Attachment } from "../../contract/attachments.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Run } from "../../contract/runs.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { agentOf } from "../agent/agent-object.ts";
import { actorOf } from "../auth/callers.ts";
import type { AcceptOptions } from "../runs/accept.ts";
import { fingerprintOf } from "../runs/idempotency.ts";
import type { RunRequest } from "../runs/request.ts";
import { eventStream, overOneRpcSession, positionOf } from "./event-stream.ts";
import type { CallContext } from "./route.ts";

const MAX_KEY_CHARS = 500;

/** Starts a run, and answers with it or with its events, as the request asks. */
export async function respondWithRun(
  call: CallContext & { params: { agent: string }; body: object },
  baseRequest: RunRequest,
  { waitS, attachments, ...more }: AcceptOptions & { key?: string; waitS: number; attachments?: Attachment[] },
): Promise<Response> {
  const { req } = call;
  const streams = req.header("accept")?.includes("text/event-stream");

  const key = idempotencyKey(req);
  const admission = {
    id: ownedId(call.params.agent, randomId()),
    key,
    fingerprint: key ? fingerprintOf(req.path, { ...call.body, wait_s: undefined, on_busy: undefined }) : null,
    actor: actorOf(call.caller),
    ...more,
  };
  const agent = () => agentOf(call.platform, call.params.agent);
  const request = attachments?.length ? await withAttachments(agent(), baseRequest, attachments) : baseRequest;
  function answer(id: string, reply: Response): Response {
    if (id !== admission.id) reply.headers.set("idempotent-replayed", "true");
    return reply;
  }
  if (streams) {
    const { id, page } = await agent().streamRun(request, admission, positionOf(req.header("last-event-id")));
    const read = overOneRpcSession(() => agent().openEvents(id));
    return answer(id, withLocation(id, eventStream(page, read)));
  }
  const run = await agent().startRun(request, admission, { waitS });
  return answer(run.id, runReply(run));
}

/** 202 until the run has ended. */
export const runReply = (run: Run): Response =>
  withLocation(run.id, Response.json(run, { status: run.ended_at ? 200 : 202 }));

function withLocation(id: string, reply: Response): Response {
  reply.headers.set("location", `/v1/runs/${id}`);
  return reply;
}

/** Stores the attachments, and empties `files`. */
export async function withAttachments(
  agent: ReturnType<typeof agentOf>,
  request: RunRequest,
  files: Attachment[],
): Promise<RunRequest> {
  const { task, session } = request;
  if (task.kind !== "conversation") return request;
  // Removed from the request's body, which stays in memory while the caller waits.
  return { ...request, task: { ...task, attachments: await agent.attach(session, files.splice(0)) } };
}

export function idempotencyKey(req: HonoRequest): string | undefined {
  const key = req.header("idempotency-key") || undefined;
  if (key && key.length > MAX_KEY_CHARS)
    throw new HoldfastError("invalid_request", `An Idempotency-Key has at most ${MAX_KEY_CHARS} characters.`);
  return key && `api/${key}`;
}
