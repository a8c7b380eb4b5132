import { isHoldfastError } from "../../contract/errors.ts";
import { type DeliveryReply, WEBHOOK_BODY_BYTES } from "../../contract/webhooks.ts";
import { readBytes } from "../../core/http/body.ts";
import { idempotencyKey } from "../../core/http/start-run.ts";
import { agentOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";

export function webhookRoutes(app: App): void {
  route(app, "POST /hooks/{agent}/{webhook}", async ({ env, params: { agent, webhook }, context: { req } }) => {
    const body = await readBytes(req.raw, WEBHOOK_BODY_BYTES).catch(async (error: unknown) => {
      if (isHoldfastError(error)) await agentOf(env, agent).webhooks.noteUnread(webhook, error.message);
      throw error;
    });
    const headers = Object.fromEntries(req.raw.headers);
    const answer = await agentOf(env, agent).webhooks.receive({ webhook, headers, body });
    return answer.isEmpty ? new Response(null) : respond(answer.reply, answer.headers);
  });

  route(app, "GET /v1/agents/{agent}/webhooks", ({ env, params, query }) =>
    agentOf(env, params.agent).webhooks.list(query),
  );

  route(app, "GET /v1/agents/{agent}/deliveries", ({ env, params, query }) =>
    agentOf(env, params.agent).webhooks.listDeliveries(query),
  );

  route(app, "GET /v1/agents/{agent}/deliveries/{id}", ({ env, params }) =>
    agentOf(env, params.agent).webhooks.readDelivery(params.id),
  );

  route(app, "POST /v1/agents/{agent}/deliveries/{id}/replay", async ({ env, params, context }) =>
    respond(await agentOf(env, params.agent).webhooks.replay(params.id, idempotencyKey(context.req))),
  );
}

const respond = (reply: DeliveryReply, headers?: Record<string, string>) =>
  Response.json(reply, { status: reply.run_id === null ? 200 : 202, headers });
