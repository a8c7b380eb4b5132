import { eq } from "drizzle-orm";
import type { Caller } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { type Platform, tokens } from "../../core/index.ts";
import { sha256 } from "../../storage/ids.ts";

/** Null for every agent. */
type AgentScope = Caller["agents"];

/** The token behind a runner. */
export interface Holder {
  /** Identifies the token to `isCredentialValid`. It cannot be used as a token. */
  credential: string;
  actor: string;
  agents: AgentScope;
}

/** The admin token has no row, and is revoked by being changed. */
export const credentialOf = ({ id }: Pick<Caller, "id">, adminToken: string): string =>
  id === "admin" ? sha256(adminToken) : id;

/** Reads D1 without a cache, so that a revocation takes effect at once. */
export async function isCredentialValid(credential: string, { ledger, adminToken }: Platform): Promise<boolean> {
  if (adminToken && credential === sha256(adminToken)) return true;
  return (await ledger.select({ id: tokens.id }).from(tokens).where(eq(tokens.id, credential)).get()) !== undefined;
}

export const serves = (scope: AgentScope, agent: string): boolean => scope === null || scope.includes(agent);

const covers = (scope: AgentScope, other: AgentScope): boolean =>
  other === null ? scope === null : other.every((agent) => serves(scope, agent));

/**
 * A token can claim a name only if it covers every agent that the last holder did. A live connection is replaced only
 * by a token that covers more, so that a confined token cannot squat on a name.
 */
export function checkClaim(claimant: AgentScope, held: { agents: AgentScope; connected: boolean }): void {
  if (!covers(claimant, held.agents)) {
    throw new HoldfastError(
      "forbidden",
      "A runner of this name serves agents that this token is not for. Choose another name, or have an admin forget that runner.",
    );
  }
  if (held.connected && covers(held.agents, claimant)) {
    throw new HoldfastError("conflict", "A runner of this name is connected already. Stop it, or choose another name.");
  }
}
