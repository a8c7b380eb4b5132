import { isHoldfastError } from "../../contract/errors.ts";
import { type DeliveryReply, WEBHOOK_BODY_BYTES } from "../../contract/webhooks.ts";
import { idempotencyKey, type RouteHandlers, readBytes } from "../../core/index.ts";
import { webhookMethods } from "./receive.ts";

export const routes: RouteHandlers = {
  "POST /hooks/{agent}/{webhook}": async ({ platform, params: { agent, webhook }, req }) => {
    const body = await readBytes(req.raw, WEBHOOK_BODY_BYTES).catch(async (error: unknown) => {
      if (isHoldfastError(error)) await webhookMethods(platform, agent).noteUnread(webhook, error.message);
      throw error;
    });
    const headers = Object.fromEntries(req.raw.headers);
    const answer = await webhookMethods(platform, agent).receive({ webhook, headers, body });
    return answer.isEmpty ? new Response(null) : respond(answer.reply, answer.headers);
  },

  "POST /v1/agents/{agent}/deliveries/{id}/replay": async ({ platform, params, req }) =>
    respond(await webhookMethods(platform, params.agent).replay(params.id, idempotencyKey(req))),
};

const respond = (reply: DeliveryReply, headers?: Record<string, string>) =>
  Response.json(reply, { status: reply.run_id === null ? 200 : 202, headers });
