import { type AgentHost, lastOf, type RunState } from "../../core/index.ts";
import { isoTime } from "../../storage/paging.ts";
import type { ScheduleState } from "./schema.ts";

const PROBLEM_CHARS = 1000;

/** Updates health after a run. Only a run that succeeded makes it `ok`. */
export function afterRun(state: ScheduleState, { record: { id, status, endedAt }, steps }: RunState): ScheduleState {
  const running = state.running.filter((run) => run.id !== id);
  const ended = { ...state, running, lastRunId: id, lastEndedAt: endedAt };
  if (status === "succeeded") return { ...ended, health: "ok", problem: null, lastSuccessAt: endedAt };
  const cause = lastOf(steps, "run.ended")?.error?.message.slice(0, PROBLEM_CHARS) ?? "";
  return { ...ended, health: "failing", problem: `Its last run ended as ${status}. ${cause}`.trim() };
}

/** Raises `schedule.missed`, unless the same problem was already reported. Save the result in the same transaction. */
export function afterMiss(
  { agent, raise }: Pick<AgentHost, "agent" | "raise">,
  state: ScheduleState,
  at: number,
  problem: string,
): ScheduleState {
  if (state.health === "missed" && state.problem === problem) return state;
  raise({
    id: `schedule.missed/${agent}/${state.name}/${at}`,
    type: "schedule.missed",
    agent,
    run_id: null,
    message: `Schedule ${state.name} of agent ${agent} missed a slot. ${problem}`,
    data: { schedule: state.name, slot: isoTime(at) },
  });
  return { ...state, health: "missed", problem };
}
