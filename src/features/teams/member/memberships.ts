import { type AgentHost, isDryRun, isMainAgentRun, memoize, type RunRequest } from "../../../core/index.ts";
import { derivedId } from "../../../storage/ids.ts";
import { StoredValue } from "../../../storage/transactional.ts";
import type { MembershipRecord } from "../messages.ts";
import { sessionOf } from "../topology.ts";

const KEY = "memberships";

/** The teams that an agent is in. It is a copy: each team decides again when a run starts or a tool is called. */
export const membershipsOf = memoize((host: AgentHost) => {
  const { agent } = host;
  const stored = new StoredValue<MembershipRecord[]>(host, KEY, (records) => records ?? []);
  const current = () => stored.get().filter(({ role }) => role !== null);
  /** Includes teams that the agent has left, whose logs may still have its messages. */
  const allTeams = () => stored.get().map(({ team }) => team);

  function learn(latest: MembershipRecord): void {
    const known = stored.get().find(({ team }) => team === latest.team);
    if (known && known.version >= latest.version) return;
    stored.set([...stored.get().filter((one) => one !== known), latest]);
  }

  function leaveAll(): void {
    stored.set(stored.get().map((membership) => ({ ...membership, role: null })));
  }

  /** Puts a member's run that no team started, such as a scheduled one, in its team. Starts a chain if it has none. */
  function assignTeam(id: string, request: RunRequest): RunRequest {
    if (stored.get().length === 0 || request.seat || isDryRun(request) || !isMainAgentRun(request.task)) return request;
    // Goals and evals also start an agent's runs, and those do not belong to the team.
    if (request.ancestors.length > 0 && request.trigger !== "delegate") return request;
    const own = current().filter(({ role }) => role !== "template");
    const named = own.find(({ team }) => request.session === sessionOf(team, agent) || request.chain?.team === team);
    const membership = named ?? (own.length === 1 ? own[0] : undefined);
    if (!membership) return request;

    const { team, limits } = membership;
    const first = request.ancestors.at(-1)?.run ?? id;
    const chain = request.chain ?? { id: derivedId(`${team}/${first}`), team, limits, hop: 0 };
    return { ...request, chain, seat: { team, member: agent } };
  }

  return { current, allTeams, learn, leaveAll, assignTeam };
});
