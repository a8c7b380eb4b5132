import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, Deleted, PageQuery, pageOf, Scope, Time } from "./fields.ts";

export const Caller = z
  .object({ id: z.string(), name: z.string(), scopes: z.array(Scope), agents: z.array(z.string()).nullable() })
  .meta({ id: "Caller" });
export type Caller = z.infer<typeof Caller>;

export const TokenRequest = z
  .strictObject({
    name: z.string().min(1).max(100),
    scopes: z.array(Scope).min(1),
    agents: z.array(AgentName).min(1).max(1000).optional().describe("Restricts the token to these agents"),
  })
  .refine(({ scopes, agents }) => !(agents && scopes.includes("admin")), {
    path: ["agents"],
    error: "an admin token cannot be confined, since it could make itself another; leave out `admin` or `agents`",
  });
export type TokenRequest = z.infer<typeof TokenRequest>;

export const Token = Caller.extend({
  created_at: Time,
  suspended: z.boolean().describe("True for a token restored from a backup, until it is activated"),
}).meta({ id: "Token" });
export type Token = z.infer<typeof Token>;

export const Secret = z.object({ name: z.string(), updated_at: Time }).meta({ id: "Secret" });
export type Secret = z.infer<typeof Secret>;

export const Rotation = z
  .object({
    keys: z.int().describe("2 while HOLDFAST_SECOND_SECRET_KEY is set to another key, else 1"),
    encrypted: z.int().describe("The number of secrets that were re-encrypted"),
    unreadable: z.array(z.string()).describe("Secrets that neither key can decrypt. They are left unchanged"),
    next_cursor: z.string().nullable().describe("The cursor for the next page of secrets"),
  })
  .meta({ id: "Rotation" });
export type Rotation = z.infer<typeof Rotation>;

export const AuditEntry = z
  .object({
    id: z.string(),
    actor: z.string(),
    action: z.string(),
    agent: z.string().nullable(),
    details: z.record(z.string(), z.unknown()),
    created_at: Time,
  })
  .meta({ id: "AuditEntry" });
export type AuditEntry = z.infer<typeof AuditEntry>;

export const accessEndpoints = {
  "GET /v1/me": { summary: "Read this token's scopes and agents", scopes: Scope.options, reply: Caller },
  "GET /v1/tokens": { summary: "List tokens", scopes: ["admin"], query: PageQuery, reply: pageOf(Token) },
  "POST /v1/tokens": {
    summary: "Create a token; its value is shown only in this response",
    scopes: ["admin"],
    body: TokenRequest,
    reply: Token.extend({ token: z.string() }),
    statuses: [201],
  },
  "POST /v1/tokens/{id}/activate": {
    summary: "Activate a token that was suspended by a restore",
    scopes: ["admin"],
    reply: Token,
  },
  "DELETE /v1/tokens/{id}": { summary: "Revoke a token", scopes: ["admin"], reply: Deleted },
  "GET /v1/secrets": {
    summary: "List the names of secrets",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(Secret),
  },
  "PUT /v1/secrets/{name}": {
    summary: "Store a secret; with `If-None-Match: *`, only if the name is new",
    scopes: ["admin"],
    body: z.strictObject({ value: z.string().min(1).max(16_384) }),
    reply: Secret,
  },
  "DELETE /v1/secrets/{name}": { summary: "Delete a secret", scopes: ["admin"], reply: Deleted },
  "POST /v1/secrets/rotate": {
    summary: "Re-encrypt a page of secrets with only the keys that are currently set",
    scopes: ["admin"],
    body: z.strictObject({ cursor: PageQuery.shape.cursor }),
    reply: Rotation,
  },
  "GET /v1/audit": {
    summary: "List audit log entries",
    scopes: ["admin"],
    query: PageQuery.extend({ agent: AgentName.optional(), action: z.string().max(100).optional() }),
    reply: pageOf(AuditEntry),
  },
} as const satisfies Endpoints;
