import type { Caller } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { AgentName } from "../../contract/fields.ts";
import { derivedId, ownedId, ownerOf, randomId } from "../../storage/ids.ts";
import { authorizeFor } from "./callers.ts";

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
