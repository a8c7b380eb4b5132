import type { NewAlert } from "../../contract/alerts.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { TeamEvent, TeamSummary } from "../../contract/teams.ts";
import type { AgentMessage, LedgerEntry } from "../../core/index.ts";
import type { Clock, Database } from "../../storage/database.ts";
import type { Outbox, OutboxSender } from "../../storage/outbox.ts";
import type { ChainLimits } from "./chain.ts";
import type { ChannelJob, Membership, TeamMessage, Turn } from "./messages.ts";
import type { Topology } from "./topology.ts";

export interface TeamState {
  /** It outlives a deletion. */
  version: number;
  /** Null once deleted. */
  topology: Topology | null;
  /** The last definition, which the next is compared with. */
  defined: Topology | null;
}

/** All that a team's work is handed. */
export interface TeamDeps {
  team: string;
  now: Clock;
  db: Database;
  outbox: Outbox;
  state(): TeamState;

  save(state: TeamState): void;

  /** These three are addressed by name. */
  agents: OutboxSender<AgentMessage>;
  memberships: OutboxSender<Membership>;
  teams: OutboxSender<TeamMessage>;
  register: OutboxSender<{ name: string; summary: TeamSummary | null }>;
  ledger: OutboxSender<LedgerEntry>;
  raise(alert: NewAlert): void;
  /** To the live feed, best effort. */
  announce(event: TeamEvent): void;

  enqueue(jobs: ChannelJob[]): Promise<void>;
  handOver(agent: string, turn: Turn): Promise<void>;
  missingAgents(names: string[]): Promise<string[]>;
  checkRoomForTeam(): Promise<void>;
  /** What `Fleet` has charged to each of these chains, in nano-dollars. */
  spentOn(chains: string[]): Promise<number[]>;
  /** Looks for work, once the current transaction is over. */
  poke(): void;
}

export const noSuchTeam = (name: string) =>
  new HoldfastError("not_found", `There is no team ${name}. Make it with \`holdfast team apply\`.`);

export function topologyOf(deps: TeamDeps): Topology {
  const { topology } = deps.state();
  if (!topology) throw noSuchTeam(deps.team);
  return topology;
}

export const limitsOf = ({ max_hops, max_runs, per_chain_usd }: Topology): ChainLimits => ({
  max_hops,
  max_runs,
  per_chain_usd,
});

export function membershipOf(team: string, version: number, topology: Topology, agent: string): Membership {
  const seats = Object.entries(topology.members);
  const own = seats.find(([name, { worker }]) => name === agent && !worker)?.[1];
  const isTemplate = seats.some(([, { worker }]) => worker?.template === agent);
  const role = own ? (own.privileged ? "privileged" : "member") : isTemplate ? "template" : null;
  return { team, version, role, limits: limitsOf(topology) };
}
