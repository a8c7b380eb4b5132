import type { Caller } from "../../contract/access.ts";
import type { Endpoint } from "../../contract/endpoint.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { AgentName } from "../../contract/fields.ts";
import { derivedId, ownedId, ownerOf, randomId } from "../../storage/ids.ts";
import { auditEntry } from "../ledger/entries.ts";
import type { Platform } from "../platform.ts";
import { identify } from "./tokens.ts";

export const ANONYMOUS: Caller = { id: "", name: "", scopes: [], agents: [] };

export const isAdmin = (caller: Caller): boolean => caller.scopes.includes("admin");

/** How a token appears as the author of a commit and in the audit log. */
export const actorOf = ({ id, name }: Caller): string => (id === "admin" ? "admin" : `token:${name}`);

/** Who makes a commit, and what they may put in it. */
export const committerOf = (caller: Caller) => ({
  author: actorOf(caller),
  mayNameSecrets: isAdmin(caller),
  confinedTo: caller.agents,
});

export function requireAdminToken({ adminToken }: Pick<Platform, "adminToken">): string {
  if (adminToken) return adminToken;
  const message =
    "This deployment has no admin token, so it refuses all requests. Set one with `wrangler secret put HOLDFAST_ADMIN_TOKEN`.";
  throw new HoldfastError("not_configured", message);
}

export async function authenticate(platform: Platform, authorization: string | undefined): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  if (!token) throw new HoldfastError("unauthorized", "Send a token, as `Authorization: Bearer TOKEN`.");
  const caller = await identify(() => platform.ledger, token, requireAdminToken(platform));
  if (!caller)
    throw new HoldfastError(
      "unauthorized",
      "This token is unknown or has been revoked, or a restore has suspended it. Ask an admin.",
    );
  return caller;
}

export function authorize(caller: Caller, { scopes, fleetWide }: Pick<Endpoint, "scopes" | "fleetWide">): void {
  if (scopes === "open" || isAdmin(caller)) return;
  if (!scopes.some((scope) => caller.scopes.includes(scope))) {
    throw new HoldfastError(
      "forbidden",
      `This needs a token with the scope ${scopes.map((scope) => `\`${scope}\``).join(" or ")}.`,
    );
  }
  if (fleetWide && caller.agents)
    throw new HoldfastError(
      "forbidden",
      "This route applies to the whole fleet, but the token is confined to some agents.",
    );
}

/** The error is the same whether or not the agent exists, so a confined token learns nothing about other agents. */
export function authorizeFor(caller: Caller, agent: string): void {
  if (caller.agents && !caller.agents.includes(agent)) {
    throw new HoldfastError("forbidden", `This token is confined to: ${caller.agents.join(", ")}.`);
  }
}

export const writeAudit = (
  { platform, caller }: { platform: Platform; caller: Caller },
  action: string,
  details: Record<string, unknown>,
) => platform.writeLedger([auditEntry({ actor: actorOf(caller), action, agent: null, details }, Date.now())]);

/** Running under another commit's files needs the same scope as committing them. */
export const authorizePin = (caller: Caller): void => authorize(caller, { scopes: ["write"] });

// A run can be private to the token that started it. Its id then begins with a hash of that token's id, so that a
// token which is confined to other agents can follow its own run, and no other, without a look-up.

/** Must not change: the ids of release 0.1.0 were derived from it. */
const SALT = "goal/";

const prefixOf = (agent: string, { id }: Caller) => ownedId(agent, `${derivedId(SALT + id).slice(0, 16)}-`);

export const newPrivateRunId = (agent: string, caller: Caller): string => prefixOf(agent, caller) + randomId();

export const isPrivateRunId = (id: string): boolean => /^[^.]+\.[\w-]{16}-/.test(id);

/** Takes the id of a run, or of one of its approvals. */
export const isCallersRun = (caller: Caller, id: string): boolean => id.startsWith(prefixOf(ownerOf(id), caller));

/** The agent that the id of a run, an approval or a proposal names, if the caller may see it. */
export function ownerOfId(caller: Caller, id: string): string {
  const agent = ownerOf(id);
  if (agent === id || !AgentName.safeParse(agent).success)
    throw new HoldfastError("not_found", "That id does not exist. Use an id that the API returned.");
  if (caller.agents && !isCallersRun(caller, id)) authorizeFor(caller, agent);
  return agent;
}
