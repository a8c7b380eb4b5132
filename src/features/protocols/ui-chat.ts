import { type Approval, approvalEndpoints, Decision } from "../../contract/approvals.ts";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import type { UiPart } from "../../contract/protocols.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import {
  actorOf,
  agentOf,
  authorize,
  type Call,
  idempotencyKey,
  isAdmin,
  type RouteHandlers,
} from "../../core/index.ts";
import { dataStream } from "./data-stream.ts";
import { type CallerContext, FILES_ONLY_INPUT, type StartedRun, startProtocolRun, toAttachments } from "./start.ts";
import { errorChunk, UiMessage } from "./ui-message.ts";
import { watch } from "./watch.ts";

const SEND = "POST /v1/agents/{agent}/chat";

/** The two routes that the AI SDK's `DefaultChatTransport` calls. */
export const uiChatRoutes: RouteHandlers = {
  [SEND]: async (call) => {
    const { params, body, req } = call;
    const { id, role, parts = [] } = body.messages.at(-1) ?? {};
    if (role !== "user") return decide(call, parts);

    const text = parts.flatMap((part) => (part.type === "text" && part.text?.trim() ? part.text : [])).join("\n");
    const attachments = toAttachments(parts.flatMap((part) => (part.type === "file" ? (part.url ?? "") : [])));
    if (!text && attachments.length === 0)
      throw new HoldfastError("invalid_request", "The last message has neither text nor a file.");
    const replaces = body.trigger === "regenerate-message" || body.messageId === id;
    const chatMessage = id ? { id, replaces } : undefined;
    const runInput = { input: text || FILES_ONLY_INPUT, session: body.id, attachments, chatMessage };
    return messageStream(call, await startProtocolRun(call, params.agent, runInput, { key: idempotencyKey(req) }));
  },

  "GET /v1/agents/{agent}/chat/{session}/stream": async (call) => {
    const { agent, session } = call.params;
    const found = await agentOf(call.platform, agent).readSession(session, { limit: 1 }).catch(ignoreCode("not_found"));
    if (found?.active_run_id) return messageStream(call, await resume(call, agent, found.active_run_id));
    // A chat has no session until its first message, but a wrong agent is a 404.
    if (!found) await agentOf(call.platform, agent).describe();
    return new Response(null, { status: 204 });
  },
};

/** The client sends an assistant message back when its user has answered the approvals in it. */
async function decide(call: Call<typeof SEND>, parts: UiPart[]): Promise<Response> {
  const { platform, caller, params, body } = call;

  const shown = parts.flatMap(({ approval, state }) => (approval ? { ...approval, state } : []));
  let approval: Approval | undefined;

  for (const { id, approved, reason } of shown.filter(({ state }) => state === "approval-responded")) {
    authorize(caller, approvalEndpoints["POST /v1/approvals/{id}"]);
    approval = await agentOf(platform, params.agent).readApproval(id);
    if (approval.session !== body.id || approved === undefined)
      throw new HoldfastError("invalid_request", "An approval must be of this chat, and say whether it is `approved`.");
    const decision = parseOrThrow(Decision, {
      decision: approved ? "approve" : "deny",
      [approved && approval.kind === "question" ? "answer" : "reason"]: reason,
    });
    // If someone else decided first, the stream reports their decision.
    await agentOf(platform, params.agent)
      .decideApproval(id, decision, actorOf(caller))
      .catch(ignoreCode("already_decided"));
  }
  if (!approval)
    throw new HoldfastError("invalid_request", "The last message must be the user's, or answer an approval.");
  return messageStream(call, await resume(call, params.agent, approval.run_id), new Set(shown.map(({ id }) => id)));
}

const ignoreCode = (code: string) => (error: unknown) => {
  if (isHoldfastError(error) && error.code === code) return undefined;
  throw error;
};

async function resume({ platform }: CallerContext, agent: string, id: string): Promise<StartedRun> {
  return { agent, id, page: await agentOf(platform, agent).events(id, { after: 0, waitMs: 0 }) };
}

/** Streams the run as a message. A client that was `shown` some approvals has the message up to the last of them. */
function messageStream({ platform, caller }: CallerContext, started: StartedRun, shown = new Set<string>()): Response {
  const mayDecide = isAdmin(caller) || caller.scopes.includes("approve");
  async function* chunks() {
    const message = new UiMessage();
    yield { type: "start", messageId: started.id, messageMetadata: { run_id: started.id } };
    for await (const item of watch(platform, started, { streams: true, waitsForApproval: !mayDecide })) {
      const made = message.chunksOf(item);
      const isLast = item.event === "run.ended" || item.event === "blocked";
      if (shown.size === 0 || isLast) yield* made.length > 0 ? made : [null];
      if (item.event === "approval.requested") shown.delete(item.data.id);
    }
  }
  return dataStream(chunks(), errorChunk, { "x-vercel-ai-ui-message-stream": "v1" });
}
