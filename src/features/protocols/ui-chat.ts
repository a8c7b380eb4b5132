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
import { type Asker, ask, attachmentsAt, type Exchange, ONLY_FILES } from "./exchange.ts";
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
    const attachments = attachmentsAt(parts.flatMap((part) => (part.type === "file" ? (part.url ?? "") : [])));
    if (!text && attachments.length === 0)
      throw new HoldfastError("invalid_request", "The last message has neither text nor a file.");
    const replaces = body.trigger === "regenerate-message" || body.messageId === id;
    const chatMessage = id ? { id, replaces } : undefined;
    const question = { input: text || ONLY_FILES, session: body.id, attachments, chatMessage };
    return messageStream(call, await ask(call, params.agent, question, { key: idempotencyKey(req) }));
  },

  "GET /v1/agents/{agent}/chat/{session}/stream": async (call) => {
    const { agent, session } = call.params;
    const found = await agentOf(call.platform, agent).readSession(session, { limit: 1 }).catch(unless("not_found"));
    if (found?.active_run_id) return messageStream(call, await rejoin(call, agent, found.active_run_id));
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
    // If somebody else was first, the stream says what they decided.
    await agentOf(platform, params.agent)
      .decideApproval(id, decision, actorOf(caller))
      .catch(unless("already_decided"));
  }
  if (!approval)
    throw new HoldfastError("invalid_request", "The last message must be the user's, or answer an approval.");
  return messageStream(call, await rejoin(call, params.agent, approval.run_id), new Set(shown.map(({ id }) => id)));
}

const unless = (code: string) => (error: unknown) => {
  if (isHoldfastError(error) && error.code === code) return undefined;
  throw error;
};

async function rejoin({ platform }: Asker, agent: string, id: string): Promise<Exchange> {
  return { agent, id, page: await agentOf(platform, agent).events(id, { after: 0, waitMs: 0 }) };
}

/** The run as a message. A client that has been shown some approvals has the message up to the last of them. */
function messageStream({ platform, caller }: Asker, exchange: Exchange, shown = new Set<string>()): Response {
  const mayDecide = isAdmin(caller) || caller.scopes.includes("approve");
  async function* chunks() {
    const message = new UiMessage();
    yield { type: "start", messageId: exchange.id, messageMetadata: { run_id: exchange.id } };
    for await (const moment of watch(platform, exchange, { streams: true, waitsForPeople: !mayDecide })) {
      const made = message.chunksOf(moment);
      const isLast = moment.event === "run.ended" || moment.event === "stalled";
      if (shown.size === 0 || isLast) yield* made.length > 0 ? made : [null];
      if (moment.event === "approval.requested") shown.delete(moment.data.id);
    }
  }
  return dataStream(chunks(), { onError: errorChunk, headers: { "x-vercel-ai-ui-message-stream": "v1" } });
}
