import { SecretName } from "../../contract/fields.ts";
import type { Route } from "../../contract/routes.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { actorOf } from "../../core/auth/callers.ts";
import { activateToken, createToken, listTokens, revokeToken } from "../../core/auth/tokens.ts";
import { auditEntry } from "../../core/ledger/entries.ts";
import { listAudit } from "../../core/ledger/lists.ts";
import { writeEntries } from "../../core/ledger/write.ts";
import { ledgerOf, secretsOf } from "../env.ts";
import { type App, type Call, route } from "../http/route.ts";

export const audit = (
  { env, caller }: Pick<Call<Route>, "env" | "caller">,
  action: string,
  details: Record<string, unknown>,
) => writeEntries(ledgerOf(env), [auditEntry({ actor: actorOf(caller), action, agent: null, details }, Date.now())]);

export function accessRoutes(app: App): void {
  route(app, "GET /v1/me", ({ caller }) => caller);

  route(app, "GET /v1/tokens", ({ env, query }) => listTokens(ledgerOf(env), query));

  route(app, "POST /v1/tokens", async (call) => {
    const made = await createToken(ledgerOf(call.env), call.body, Date.now());
    await audit(call, "token.created", { id: made.id, ...call.body });
    return made;
  });

  route(app, "POST /v1/tokens/{id}/activate", async (call) => {
    const token = await activateToken(ledgerOf(call.env), call.params.id);
    await audit(call, "token.activated", { id: token.id, name: token.name });
    return token;
  });

  route(app, "DELETE /v1/tokens/{id}", async (call) => {
    const { id } = call.params;
    await audit(call, "token.revoked", { id, name: await revokeToken(ledgerOf(call.env), id) });
    return { deleted: true as const };
  });

  route(app, "GET /v1/secrets", ({ env, query }) => secretsOf(env).list(query));

  route(app, "PUT /v1/secrets/{name}", async (call) => {
    const secret = await secretsOf(call.env).put(parseOrRefuse(SecretName, call.params.name), call.body.value, {
      now: Date.now(),
      onlyIfNew: call.context.req.header("if-none-match") === "*",
    });
    await audit(call, "secret.stored", { name: secret.name });
    return secret;
  });

  route(app, "DELETE /v1/secrets/{name}", async (call) => {
    await secretsOf(call.env).delete(call.params.name);
    await audit(call, "secret.deleted", call.params);
    return { deleted: true as const };
  });

  route(app, "POST /v1/secrets/rotate", async (call) => {
    const rotation = await secretsOf(call.env).rotate(call.body.cursor);
    if (rotation.encrypted > 0) await audit(call, "secrets.rotated", { encrypted: rotation.encrypted });
    return rotation;
  });

  route(app, "GET /v1/audit", ({ env, query }) => listAudit(ledgerOf(env), query));
}
