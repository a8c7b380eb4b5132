import { type AgentHooks, type AgentHost, isMainAgentRun } from "../../../core/index.ts";
import { membershipsOf } from "./memberships.ts";
import { teamSender } from "./port.ts";
import { chainRunOf, reportOf, requestAdmission, teamsOf } from "./runs.ts";

export function memberHooks(host: AgentHost): AgentHooks {
  const { agent } = host;
  const memberships = membershipsOf(host);
  const teams = teamSender(host.outbox, host.platform);
  return {
    // The team itself reports a chain that a cap has stopped.
    triggers: { channel: { alertsIfSkipped: false, destinations: () => ({}) } },
    prepareRequest: (request, id) => memberships.assignTeam(agent, id, request),
    inherit({ head, request: { chain, seat: membership, task } }, as) {
      if (!chain) return undefined;
      if (as === "child") return { chain: isMainAgentRun(task) ? { ...chain, cause: head.id } : chain };
      if (as === "followUp") return { chain: { ...chain, hop: chain.hop + 1, cause: head.id }, seat: membership };
      // The retry of a run that began a chain begins a new one. Any other stays within the limits of its chain.
      return chain.hop === 0 ? { chain: undefined, seat: undefined } : undefined;
    },
    payersOf: ({ chain }) =>
      chain && {
        payers: chain.maker ? [chain.maker] : [],
        chain: { id: chain.id, capUsd: chain.limits.per_chain_usd },
      },
    labelsOf: ({ chain, seat: membership }) => ({
      team: membership?.team ?? chain?.team,
      channel: membership?.channel,
    }),
    beforeStart: (run) => requestAdmission(host, run),
    onEnded(run) {
      const chainRun = chainRunOf(run);
      const report = chainRun && reportOf(host, run, chainRun);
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
  };
}
