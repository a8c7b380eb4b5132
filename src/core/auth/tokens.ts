import { randomBytes, timingSafeEqual } from "node:crypto";
import { and, eq } from "drizzle-orm";
import type { Caller, Token, TokenRequest } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import { randomId, sha256 } from "../../storage/ids.ts";
import { listRows, withIsoTime } from "../ledger/lists.ts";
import { tokens } from "../ledger/schema.ts";
import type { Ledger } from "../ledger/write.ts";
import { shortLivedCache } from "./cache.ts";

const ADMIN: Caller = { id: "admin", name: "admin", scopes: ["admin"], agents: null };
const callerColumns = { id: tokens.id, name: tokens.name, scopes: tokens.scopes, agents: tokens.agents };
const toToken = ({ id, name, scopes, agents, created_at, suspended }: typeof tokens.$inferSelect): Token =>
  withIsoTime({ id, name, scopes, agents, created_at, suspended });
const callersByHash = shortLivedCache<Caller>();

export async function identify(ledger: () => Ledger, token: string, adminToken: string): Promise<Caller | undefined> {
  const hash = sha256(token);
  const cached = callersByHash.get(hash);
  if (cached) return cached;
  if (timingSafeEqual(Buffer.from(hash), Buffer.from(sha256(adminToken)))) return ADMIN;

  const isActive = and(eq(tokens.hash, hash), eq(tokens.suspended, false));
  const caller = await ledger().select(callerColumns).from(tokens).where(isActive).get();
  if (caller) callersByHash.set(hash, caller);
  return caller;
}

export async function createToken(
  ledger: Ledger,
  { name, scopes, agents }: TokenRequest,
  now: number,
): Promise<Token & { token: string }> {
  if ((await ledger.$count(tokens)) >= LIMITS.tokens)
    throw new HoldfastError("too_large", `There are ${LIMITS.tokens} tokens, which is the limit. Revoke one first.`);
  const token = `hf_${randomBytes(32).toString("base64url")}`;
  const row = { id: randomId(), name, scopes, agents: agents ?? null, created_at: now, suspended: false };
  await ledger.insert(tokens).values({ ...row, hash: sha256(token) });
  return { ...withIsoTime(row), token };
}

const noSuchToken = () => new HoldfastError("not_found", "There is no token with that id. GET /v1/tokens lists them.");

export async function activateToken(ledger: Ledger, id: string): Promise<Token> {
  const [row] = await ledger.update(tokens).set({ suspended: false }).where(eq(tokens.id, id)).returning();
  if (!row) throw noSuchToken();
  return toToken(row);
}

export const countSuspended = (ledger: Ledger): Promise<number> => ledger.$count(tokens, eq(tokens.suspended, true));

/** Returns the token's name. */
export async function revokeToken(ledger: Ledger, id: string): Promise<string> {
  const [revoked] = await ledger.delete(tokens).where(eq(tokens.id, id)).returning();
  if (!revoked) throw noSuchToken();
  callersByHash.delete(revoked.hash);
  return revoked.name;
}

export const listTokens = (ledger: Ledger, query: PageQuery): Promise<Page<Token>> =>
  listRows(ledger, { table: tokens, query }, toToken);
