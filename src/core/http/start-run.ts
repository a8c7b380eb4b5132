import canonicalJson from "fast-json-stable-stringify";
import type { Attachment } from "../../contract/attachments.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Route } from "../../contract/routes.ts";
import type { Run } from "../../contract/runs.ts";
import { ownedId, randomId, sha256 } from "../../storage/ids.ts";
import { agentOf } from "../../worker/env.ts";
import type { Call } from "../../worker/http/route.ts";
import { actorOf } from "../auth/callers.ts";
import type { StartOptions } from "../runs/accept.ts";
import type { RunRequest } from "../runs/steps/steps.ts";
import { eventStream, inOneSession, positionOf } from "./event-stream.ts";

const MAX_KEY_CHARS = 500;

export type Request = Pick<Call<Route>, "env" | "caller" | "context">;

/** Starts a run, and answers with it or with its events, as the request asks. */
export async function start(
  call: Request & { params: { agent: string }; body: object },
  asked: RunRequest,
  { waitS, attachments, ...more }: StartOptions & { waitS: number; attachments?: Attachment[] },
): Promise<Response> {
  const { req } = call.context;
  const streams = req.header("accept")?.includes("text/event-stream");

  const key = idempotencyKey(req);
  const admission = {
    id: ownedId(call.params.agent, randomId()),
    key,
    fingerprint: key && fingerprintOf(req.path, call.body),
    actor: actorOf(call.caller),
    ...more,
  };
  const agent = () => agentOf(call.env, call.params.agent);
  const request = attachments?.length ? await withAttachments(agent(), asked, attachments) : asked;
  function answer(id: string, reply: Response): Response {
    if (id !== admission.id) reply.headers.set("idempotent-replayed", "true");
    return reply;
  }
  if (streams) {
    const { id, page } = await agent().streamRun(request, admission, positionOf(req.header("last-event-id")));
    const read = inOneSession(() => agent().openEvents(id));
    return answer(id, located(id, eventStream(page, read)));
  }
  const run = await agent().startRun(request, admission, { waitS });
  return answer(run.id, runReply(run));
}

/** Of the request and not of its order, which differs once the head has moved. Hashed, as it may hold attachments. */
const fingerprintOf = (path: string, body: object): string =>
  sha256(canonicalJson([path, { ...body, wait_s: undefined, on_busy: undefined }]));

/** 202 until the run has ended. */
export const runReply = (run: Run): Response =>
  located(run.id, Response.json(run, { status: run.ended_at ? 200 : 202 }));

function located(id: string, reply: Response): Response {
  reply.headers.set("location", `/v1/runs/${id}`);
  return reply;
}

/** Stores the files, and empties that list. */
export async function withAttachments(
  agent: ReturnType<typeof agentOf>,
  request: RunRequest,
  files: Attachment[],
): Promise<RunRequest> {
  const { task, session } = request;
  if (task.kind !== "conversation") return request;
  // Taken out of the request's body, which stays in memory for as long as its caller waits.
  return { ...request, task: { ...task, attachments: await agent.attach(session, files.splice(0)) } };
}

export function idempotencyKey(req: Request["context"]["req"]): string | undefined {
  const key = req.header("idempotency-key") || undefined;
  if (key && key.length > MAX_KEY_CHARS)
    throw new HoldfastError("invalid_request", `An Idempotency-Key has at most ${MAX_KEY_CHARS} characters.`);
  return key && `api/${key}`;
}
