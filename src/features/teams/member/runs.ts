import type { AgentSpec } from "../../../config/agent-spec.ts";
import { stricterMode } from "../../../config/keys/core-keys.ts";
import { excessPermissions } from "../../../config/permissions.ts";
import { HoldfastError, isHoldfastError, messageOf } from "../../../contract/errors.ts";
import { TEAM_LIMITS } from "../../../contract/limits.ts";
import {
  type AgentHooks,
  type AgentHost,
  agentMethods,
  costOfTree,
  FleetUnreachable,
  isMainAgentRun,
  lastOf,
  outputOf,
  type RunState,
} from "../../../core/index.ts";
import type { ChainRun, MembershipRecord, RunReport, Turn } from "../messages.ts";
import { truncateMessage } from "../wires.ts";
import { membershipsOf } from "./memberships.ts";
import { teamPortOf, teamSender } from "./port.ts";

export function memberHooks(host: AgentHost): AgentHooks {
  const { agent } = host;
  const memberships = membershipsOf(host);
  const teams = teamSender(host.outbox, host.platform);
  return {
    // The team itself reports a chain that a cap has stopped.
    triggers: { channel: { alertsIfSkipped: false, destinations: () => ({}) } },
    prepareRequest: (request, id) => memberships.assignTeam(id, request),
    inherit({ record, request: { chain, seat: membership, task } }, as) {
      if (!chain) return undefined;
      if (as === "child") return { chain: isMainAgentRun(task) ? { ...chain, cause: record.id } : chain };
      if (as === "followUp") return { chain: { ...chain, hop: chain.hop + 1, cause: record.id }, seat: membership };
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
      for (const { team } of memberships.current()) teams.send({ kind: "agent-deleted", agent }, team);
      for (const team of memberships.allTeams()) teams.send({ kind: "redact", agent }, team);
      memberships.leaveAll();
    },
    eraseRuns(runs) {
      for (const team of memberships.allTeams()) teams.send({ kind: "redact", runs }, team);
    },
  };
}

// The agent's side of a chain's runs.

/** Undefined for a run outside any chain, or one that only serves another run. */
export function chainRunOf({
  record,
  request: { chain, seat, task, trigger, follows },
}: RunState): ChainRun | undefined {
  return chain && (isMainAgentRun(task) || follows) ? { run: record.id, trigger, chain, seat } : undefined;
}

/** The team of its member, and its chain's home. */
const teamsOf = ({ chain, seat: membership }: ChainRun): string[] => [
  ...new Set([membership?.team ?? chain.team, chain.team]),
];

export const memberMethods = agentMethods("teams", {
  learn(host, memberships: MembershipRecord[]) {
    for (const membership of memberships) membershipsOf(host).learn(membership);
  },
  takeTurn(host, { id, order: request, membership }: Turn) {
    membershipsOf(host).learn(membership);
    if (!host.runs.get(id)) host.runs.start(request, { id });
  },
});

/** Returns the prompt text that describes the run's team. Throws if a team refuses the run. */
async function requestAdmission(host: AgentHost, run: RunState): Promise<string | undefined> {
  const chainRun = chainRunOf(run);
  if (!chainRun) return undefined;
  let place: string | undefined;
  for (const team of teamsOf(chainRun)) {
    const admission = await orWait(teamPortOf(host.platform, team).admit(chainRun));
    const { refusal } = admission;
    if (refusal?.code === "cancelled") host.runs.end(run, { status: "cancelled", error: refusal });
    if (refusal) throw new HoldfastError(refusal.code, refusal.message);
    place ??= admission.place;
  }

  // Either agent may have been changed since the worker was made.
  const { maker } = chainRun.chain;
  if (maker && run.request.ancestors.length === 0) {
    const makers = await orWait(rightsMethods(host.platform, maker.agent).rightsOf(maker.session));
    checkRights(host.format, [host.agent, rightsOf(host, run.request.session)], [maker.agent, makers]);
  }
  return place;
}

/** If the object is unreachable, the run waits instead of failing. */
const orWait = <Result>(call: Promise<Result>): Promise<Result> =>
  call.catch((error: unknown) => {
    throw isHoldfastError(error) ? error : new FleetUnreachable(messageOf(error));
  });

function reportOf(host: Pick<AgentHost, "runs">, run: RunState, chainRun: ChainRun): RunReport | undefined {
  const end = lastOf(run.steps, "run.ended");
  if (!end) return undefined;
  const { status, error } = end;
  // A delegate's answer is its parent's.
  const isPassedOn = status === "succeeded" && chainRun.seat && run.request.ancestors.length === 0;
  return {
    ...chainRun,
    status,
    error,
    nanos: costOfTree(run.steps).nanos,
    calledModel: lastOf(run.steps, "model.started") !== undefined,
    answer: isPassedOn ? answerOf(host, run) : undefined,
  };
}

function answerOf(host: Pick<AgentHost, "runs">, run: RunState): RunReport["answer"] {
  const output = outputOf(run) ?? "";
  const json = output.length <= TEAM_LIMITS.messageChars ? host.runs.view(run).output_json : undefined;
  return { output: truncateMessage(output), json };
}

/** The configuration that says what an agent may do in that session, as a member of a team. */
export function rightsOf({ files: { spec }, sessions }: AgentHost, session: string | null): AgentSpec {
  const permission_mode = stricterMode(spec.permission_mode, sessions.settingsOf(session).permission_mode);
  return { ...spec, permission_mode, builtin_tools: [...spec.builtin_tools, "send_channel"], persona: "", scripts: {} };
}

export const rightsMethods = agentMethods("team-rights", { rightsOf });

export function checkRights(
  format: AgentHost["format"],
  template: [string, AgentSpec],
  maker: [string, AgentSpec],
): void {
  const excess = excessPermissions(format, template[1], maker[1]);
  if (excess.length === 0) return;
  throw new HoldfastError(
    "denied",
    `A worker has no more rights than its maker, and ${template[0]} has more than ${maker[0]}: ${excess.join("; ")}.`,
  );
}
