import { RpcTarget } from "cloudflare:workers";
import type { AgentHooks } from "../../core/hooks.ts";
import { teamRoute } from "../../core/object-storage.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { lazily } from "../../storage/database.ts";
import { agentOf, teamOf } from "../../worker/env.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { Memberships } from "./member/memberships.ts";
import type { Reach } from "./member/port.ts";
import { type Rights, rightsOf } from "./member/rights.ts";
import { askToStart, reportOf, takeTurn, teamsOf, ticketOf } from "./member/runs.ts";
import { privilegedTools, sendChannel } from "./member/tools.ts";
import type { Membership, Turn } from "./messages.ts";

export class TeamsRpc extends RpcTarget {
  readonly #runtime: Runtime;
  readonly #memberships: Memberships;

  constructor(runtime: Runtime, memberships: Memberships) {
    super();
    this.#runtime = runtime;
    this.#memberships = memberships;
  }

  learn(memberships: Membership[]): void {
    for (const membership of memberships) this.#memberships.learn(membership);
  }

  takeTurn(turn: Turn): void {
    this.#memberships.learn(turn.membership);
    takeTurn(this.#runtime, turn);
  }

  rights(session: string | null): Rights {
    return rightsOf(this.#runtime, session);
  }
}

export function wireTeams({ ctx, env, runtime, outbox }: Kit): { extension: AgentHooks; rpc: TeamsRpc } {
  const { agent } = runtime;
  const memberships = new Memberships(ctx.storage.kv);
  const teams = teamRoute(outbox, env);
  const reach: Reach = {
    team: (name) => teamOf(env, name),
    rightsOf: (name, session) => agentOf(env, name).teams.rights(session),
  };
  const forAll = lazily(() => [sendChannel(runtime, reach)]);
  const forPrivileged = lazily(() => [...forAll(), ...privilegedTools(runtime, reach)]);

  const hook: AgentHooks = {
    onAccepting: (request, id) => memberships.seat(agent, id, request),
    admit: (run) => askToStart(runtime, reach, run),
    onEnded(run) {
      const ticket = ticketOf(run);
      const report = ticket && reportOf(run, ticket, agent);
      if (report) for (const team of teamsOf(report)) teams.send({ kind: "ended", report }, team);
    },
    erase() {
      for (const { team } of memberships.current) teams.send({ kind: "agent-deleted", agent }, team);
      for (const team of memberships.allTeams) teams.send({ kind: "redact", agent }, team);
      memberships.leaveAll();
    },
    eraseRuns(runs) {
      for (const team of memberships.allTeams) teams.send({ kind: "redact", runs }, team);
    },
    tools() {
      const { current } = memberships;
      if (current.length === 0) return [];
      return current.some(({ role }) => role === "privileged") ? forPrivileged() : forAll();
    },
  };
  return { extension: hook, rpc: new TeamsRpc(runtime, memberships) };
}
