import { HoldfastError, isHoldfastError, messageOf } from "../../../contract/errors.ts";
import { TEAM_LIMITS } from "../../../contract/limits.ts";
import {
  type AgentHost,
  agentMethods,
  costOfTree,
  FleetUnreachable,
  isMainAgentRun,
  lastOf,
  outputOf,
  type RunState,
} from "../../../core/index.ts";
import type { Membership, RunReport, Ticket, Turn } from "../messages.ts";
import { fitMessage } from "../wires.ts";
import { membershipsOf } from "./memberships.ts";
import { teamPortOf } from "./port.ts";
import { checkRights, rightsMethods, rightsOf } from "./rights.ts";

// The agent's side of a chain's runs.

/** None for a run outside any chain, or one that only serves another. */
export function ticketOf({ head, request: { chain, seat, task, trigger, follows } }: RunState): Ticket | undefined {
  return chain && (isMainAgentRun(task) || follows) ? { run: head.id, trigger, chain, seat } : undefined;
}

/** The team of its member, and its chain's home. */
export const teamsOf = ({ chain, seat }: Ticket): string[] => [...new Set([seat?.team ?? chain.team, chain.team])];

export const memberMethods = agentMethods("teams", {
  learn(host, memberships: Membership[]) {
    for (const membership of memberships) membershipsOf(host).learn(membership);
  },
  takeTurn(host, { id, order, membership }: Turn) {
    membershipsOf(host).learn(membership);
    if (!host.runs.get(id)) host.runs.start(order, { id });
  },
});

/** Gives the run's place in its team, for its prompt. A run that is refused ends here. */
export async function askToStart(host: AgentHost, run: RunState): Promise<string | undefined> {
  const ticket = ticketOf(run);
  if (!ticket) return undefined;
  let place: string | undefined;
  for (const team of teamsOf(ticket)) {
    const admission = await orWait(teamPortOf(host.platform, team).admit(ticket));
    const { refusal } = admission;
    if (refusal?.code === "cancelled") host.runs.end(run, { status: "cancelled", error: refusal });
    if (refusal) throw new HoldfastError(refusal.code, refusal.message);
    place ??= admission.place;
  }

  // Either agent may have been changed since the worker was made.
  const { maker } = ticket.chain;
  if (maker && run.request.ancestors.length === 0) {
    const makers = await orWait(rightsMethods(host.platform, maker.agent).rightsOf(maker.session));
    checkRights(host, [host.agent, rightsOf(host, run.request.session)], [maker.agent, makers]);
  }
  return place;
}

/** An object that cannot be reached is no fault of the run. */
const orWait = <Result>(call: Promise<Result>): Promise<Result> =>
  call.catch((error: unknown) => {
    throw isHoldfastError(error) ? error : new FleetUnreachable(messageOf(error));
  });

export function reportOf(host: AgentHost, run: RunState, ticket: Ticket): RunReport | undefined {
  const end = lastOf(run.steps, "run.ended");
  if (!end) return undefined;
  const { status, error } = end;
  // A delegate's answer is its parent's.
  const isPassedOn = status === "succeeded" && ticket.seat && run.request.ancestors.length === 0;
  return {
    ...ticket,
    status,
    error,
    nanos: costOfTree(run.steps).nanos,
    calledModel: lastOf(run.steps, "model.started") !== undefined,
    answer: isPassedOn ? answerOf(host, run) : undefined,
  };
}

function answerOf(host: AgentHost, run: RunState): RunReport["answer"] {
  const output = outputOf(run) ?? "";
  const json = output.length <= TEAM_LIMITS.messageChars ? host.runs.view(run).output_json : undefined;
  return { output: fitMessage(output), json };
}
