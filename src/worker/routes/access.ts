import { SecretName } from "../../contract/fields.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import {
  activateToken,
  createToken,
  DELETED,
  listAudit,
  listTokens,
  type RouteHandlers,
  revokeToken,
  writeAudit,
} from "../../core/index.ts";

export const accessRoutes: RouteHandlers = {
  "GET /v1/me": ({ caller }) => caller,

  "GET /v1/tokens": ({ platform, query }) => listTokens(platform.ledger, query),

  "POST /v1/tokens": async (call) => {
    const token = await createToken(call.platform.ledger, call.body, Date.now());
    await writeAudit(call, "token.created", { id: token.id, ...call.body });
    return token;
  },

  "POST /v1/tokens/{id}/activate": async (call) => {
    const token = await activateToken(call.platform.ledger, call.params.id);
    await writeAudit(call, "token.activated", { id: token.id, name: token.name });
    return token;
  },

  "DELETE /v1/tokens/{id}": async (call) => {
    const { id } = call.params;
    await writeAudit(call, "token.revoked", { id, name: await revokeToken(call.platform.ledger, id) });
    return DELETED;
  },

  "GET /v1/secrets": ({ platform, query }) => platform.secrets.list(query),

  "PUT /v1/secrets/{name}": async (call) => {
    const secret = await call.platform.secrets.put(parseOrThrow(SecretName, call.params.name), call.body.value, {
      now: Date.now(),
      onlyIfNew: call.req.header("if-none-match") === "*",
    });
    await writeAudit(call, "secret.stored", { name: secret.name });
    return secret;
  },

  "DELETE /v1/secrets/{name}": async (call) => {
    await call.platform.secrets.delete(call.params.name);
    await writeAudit(call, "secret.deleted", call.params);
    return DELETED;
  },

  "POST /v1/secrets/rotate": async (call) => {
    const rotation = await call.platform.secrets.rotate(call.body.cursor);
    if (rotation.encrypted > 0) await writeAudit(call, "secrets.rotated", { encrypted: rotation.encrypted });
    return rotation;
  },

  "GET /v1/audit": ({ platform, query }) => listAudit(platform.ledger, query),
};
