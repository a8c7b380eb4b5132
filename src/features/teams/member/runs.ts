import { HoldfastError, isHoldfastError, messageOf, noSuchAgent } from "../../../contract/errors.ts";
import { TEAM_LIMITS } from "../../../contract/limits.ts";
import { FleetUnreachable } from "../../../core/fleet/client.ts";
import { acceptRun } from "../../../core/runs/accept.ts";
import { endRun } from "../../../core/runs/finish.ts";
import type { Runtime } from "../../../core/runs/runtime.ts";
import { isMainAgentRun, lastOf, type RunState } from "../../../core/runs/steps/steps.ts";
import { costOfTree, outputOf, viewOf } from "../../../core/runs/steps/view.ts";
import type { RunReport, Ticket, Turn } from "../messages.ts";
import { fitMessage } from "../wires.ts";
import type { Reach } from "./port.ts";
import { checkRights, rightsOf } from "./rights.ts";

// The agent's side of a chain's runs.

/** None for a run outside any chain, or one that only serves another. */
export function ticketOf({ head, request: { chain, seat, task, trigger, follows } }: RunState): Ticket | undefined {
  return chain && (isMainAgentRun(task) || follows) ? { run: head.id, trigger, chain, seat } : undefined;
}

/** The team of its member, and its chain's home. */
export const teamsOf = ({ chain, seat }: Ticket): string[] => [...new Set([seat?.team ?? chain.team, chain.team])];

export function takeTurn(runtime: Runtime, { id, order }: Turn): void {
  if (!runtime.files.exists) throw noSuchAgent(runtime.agent);
  if (!runtime.log.load(id)) acceptRun(runtime, order, { id });
}

/** Gives the run's place in its team, for its prompt. A run that is refused ends here. */
export async function askToStart(runtime: Runtime, reach: Reach, run: RunState): Promise<string | undefined> {
  const ticket = ticketOf(run);
  if (!ticket) return undefined;
  let place: string | undefined;
  for (const team of teamsOf(ticket)) {
    const admission = await orWait(reach.team(team).admit(ticket));
    const { refusal } = admission;
    if (refusal?.code === "cancelled") endRun(runtime, run, { status: "cancelled", error: refusal });
    if (refusal) throw new HoldfastError(refusal.code, refusal.message);
    place ??= admission.place;
  }

  // Either agent may have been changed since the worker was made.
  const { maker } = ticket.chain;
  if (maker && run.request.ancestors.length === 0) {
    const makers = await orWait(reach.rightsOf(maker.agent, maker.session));
    checkRights([runtime.agent, rightsOf(runtime, run.request.session)], [maker.agent, makers]);
  }
  return place;
}

/** An object that cannot be reached is no fault of the run. */
const orWait = <Result>(call: Promise<Result>): Promise<Result> =>
  call.catch((error: unknown) => {
    throw isHoldfastError(error) ? error : new FleetUnreachable(messageOf(error));
  });

export function reportOf(run: RunState, ticket: Ticket, agent: string): RunReport | undefined {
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
    answer: isPassedOn ? answerOf(run, agent) : undefined,
  };
}

function answerOf(run: RunState, agent: string): RunReport["answer"] {
  const output = outputOf(run) ?? "";
  const json = output.length <= TEAM_LIMITS.messageChars ? viewOf(run, agent).output_json : undefined;
  return { output: fitMessage(output), json };
}
