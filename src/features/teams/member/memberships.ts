import { type AgentHost, isDryRun, isMainAgentRun, perHost, type RunRequest } from "../../../core/index.ts";
import { derivedId } from "../../../storage/ids.ts";
import { StoredValue } from "../../../storage/transactional.ts";
import type { Membership } from "../messages.ts";
import { sessionOf } from "../topology.ts";

const KEY = "memberships";

/** The teams that an agent is in. It is a copy: each team decides again when a run starts or a tool is called. */
class Memberships {
  readonly #stored: StoredValue<Membership[]>;

  constructor(host: AgentHost) {
    this.#stored = new StoredValue<Membership[]>(host, KEY, (stored) => stored ?? []);
  }

  get current(): Membership[] {
    return this.#all.filter(({ role }) => role !== null);
  }

  /** Also those that it has left, whose logs may still have its messages. */
  get allTeams(): string[] {
    return this.#all.map(({ team }) => team);
  }

  learn(latest: Membership): void {
    const known = this.#all.find(({ team }) => team === latest.team);
    if (known && known.version >= latest.version) return;
    this.#stored.set([...this.#all.filter((one) => one !== known), latest]);
  }

  leaveAll(): void {
    this.#stored.set(this.#all.map((membership) => ({ ...membership, role: null })));
  }

  /** A member's run that no team started, as from a schedule, acts in its team too, and begins a chain if it has none. */
  seat(agent: string, id: string, request: RunRequest): RunRequest {
    if (this.#all.length === 0 || request.seat || isDryRun(request) || !isMainAgentRun(request.task)) return request;
    // Goals and evals start an agent's runs too, and those are not the team's business.
    if (request.ancestors.length > 0 && request.trigger !== "delegate") return request;
    const own = this.current.filter(({ role }) => role !== "template");
    const named = own.find(({ team }) => request.session === sessionOf(team, agent) || request.chain?.team === team);
    const membership = named ?? (own.length === 1 ? own[0] : undefined);
    if (!membership) return request;

    const { team, limits } = membership;
    const first = request.ancestors.at(-1)?.run ?? id;
    const chain = request.chain ?? { id: derivedId(`${team}/${first}`), team, limits, hop: 0 };
    return { ...request, chain, seat: { team, member: agent } };
  }

  get #all(): Membership[] {
    return this.#stored.get();
  }
}

export const membershipsOf = perHost((host: AgentHost) => new Memberships(host));
