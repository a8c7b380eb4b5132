import { eq } from "drizzle-orm";
import type { Caller } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { type Ledger, tokens } from "../../core/index.ts";
import { sha256 } from "../../storage/ids.ts";

/** Null for every agent. */
type Reach = Caller["agents"];

/** The token behind a runner. */
export interface Holder {
  /** For `stillHolds`. It cannot be used as a token. */
  credential: string;
  actor: string;
  agents: Reach;
}

/** The admin token has no row, and is revoked by being changed. */
export const credentialOf = ({ id }: Pick<Caller, "id">, adminToken: string): string =>
  id === "admin" ? sha256(adminToken) : id;

/** Asks D1 and no cache, so that a revocation counts at once. */
export async function stillHolds(credential: string, ledger: Ledger, adminToken: string | undefined): Promise<boolean> {
  if (adminToken && credential === sha256(adminToken)) return true;
  return (await ledger.select({ id: tokens.id }).from(tokens).where(eq(tokens.id, credential)).get()) !== undefined;
}

export const serves = (reach: Reach, agent: string): boolean => reach === null || reach.includes(agent);

const covers = (reach: Reach, other: Reach): boolean =>
  other === null ? reach === null : other.every((agent) => serves(reach, agent));

/**
 * A name passes only to a token that reaches every agent that its last holder did. A live connection gives way only to
 * a token that reaches more, so that a confined one cannot squat on a name.
 */
export function checkClaim(claimant: Reach, held: { agents: Reach; connected: boolean }): void {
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
