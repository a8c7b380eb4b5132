import { HoldfastError } from "../../contract/errors.ts";
import type { TeamEvent, TeamSummary } from "../../contract/teams.ts";
import type { openStorage, Platform } from "../../core/index.ts";
import type { Clock } from "../../storage/database.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { StoredValue } from "../../storage/transactional.ts";
import type { ChainLimits } from "./chain.ts";
import type { MembershipRecord, TeamMessage } from "./messages.ts";
import type { Topology } from "./topology.ts";

export interface TeamState {
  /** Keeps counting after the team is deleted. */
  version: number;
  /** Null once deleted. */
  topology: Topology | null;
  /** The last definition, which the next is compared with. */
  defined: Topology | null;
}

/** The dependencies of a team's functions. */
export interface TeamDeps extends ReturnType<typeof openStorage> {
  team: string;
  now: Clock;
  platform: Platform;
  state: StoredValue<TeamState>;

  /** Like `agents`, these two take the receiver's name as the address. */
  memberships: OutboxSender<MembershipRecord>;
  teams: OutboxSender<TeamMessage>;
  register: OutboxSender<{ name: string; summary: TeamSummary | null }>;
  /** Publishes to the live feed once the transaction has committed, best effort. */
  announce(event: TeamEvent): void;

  /** Runs due work after the current transaction. */
  scheduleWork(): void;
}

export const noSuchTeam = (name: string) =>
  new HoldfastError("not_found", `There is no team ${name}. Make it with \`holdfast team apply\`.`);

export function topologyOf(deps: TeamDeps): Topology {
  const { topology } = deps.state.get();
  if (!topology) throw noSuchTeam(deps.team);
  return topology;
}

export const limitsOf = ({ max_hops, max_runs, per_chain_usd }: Topology): ChainLimits => ({
  max_hops,
  max_runs,
  per_chain_usd,
});

export function membershipOf(team: string, version: number, topology: Topology, agent: string): MembershipRecord {
  const members = Object.entries(topology.members);
  const own = members.find(([name, { worker }]) => name === agent && !worker)?.[1];
  const isTemplate = members.some(([, { worker }]) => worker?.template === agent);
  const role = own ? (own.privileged ? "privileged" : "member") : isTemplate ? "template" : null;
  return { team, version, role, limits: limitsOf(topology) };
}
