import type { Schedule } from "../../contract/schedules.ts";
import { type AgentHost, lastOf, type RunState, type Wait } from "../../core/index.ts";
import type { OutboxProblem } from "../../storage/outbox.ts";
import { fail, orPass, type Result, warn } from "./finding.ts";

/** Longer than a model call or a retry takes. */
const STUCK_AFTER_MS = 15 * 60_000;
const OLDEST_RUNS = 20;

const REMEDIES: Partial<Record<Wait["reason"], string>> = {
  approval: "Decide it with `holdfast approvals`.",
  budget: "Raise the cap, or wait until it resets.",
  runner: "Start the runner with `holdfast runner`.",
};

export function checkWork({
  runs,
  agent,
  now,
  paused,
}: Pick<AgentHost, "runs" | "agent" | "now" | "paused">): Result[] {
  const { size } = runs.unfinished;
  if (paused()) {
    const remedy = `Run \`holdfast resume ${agent}\`, or \`holdfast resume\` for the fleet.`;
    return [warn(`The agent is paused, so nothing starts. Unfinished runs: ${size}.`, remedy)];
  }
  const oldest = [...runs.unfinished.values()]
    .sort((a, b) => a.seq - b.seq)
    .slice(0, OLDEST_RUNS)
    .flatMap(({ id }) => runs.get(id) ?? []);
  return orPass(
    oldest.flatMap((run) => checkProgress(run, now())),
    `Nothing is stuck. Unfinished runs: ${size}.`,
  );
}

function checkProgress({ record: { id, status }, steps }: RunState, now: number): Result[] {
  const wait = status === "waiting" ? lastOf(steps, "run.waiting") : undefined;
  // A run that keeps waking to find nothing changed has made no progress.
  const since = steps.findLast(({ kind }) => kind !== "run.waiting" && kind !== "run.resumed")?.at ?? now;
  if (now - since < STUCK_AFTER_MS || wait?.reason === "children") return [];

  const duration = `${Math.floor((now - since) / 60_000)} minutes`;
  const cancel = `See \`holdfast runs ${id}\`, and cancel it if it is lost.`;
  if (status === "queued")
    return [warn(`Run ${id} has been queued for ${duration}.`, "Raise `max_concurrent_runs`, or start fewer runs.")];
  if (wait) return [warn(`Run ${id} has waited for ${duration}. ${wait.message}`, REMEDIES[wait.reason] ?? cancel)];
  return [fail(`Run ${id} has made no step for ${duration}.`, cancel)];
}

export function checkSchedules(schedules: Schedule[]): Result[] {
  if (schedules.length === 0) return [];
  const problems = schedules.flatMap(({ agent, name, health, problem, paused, next_at, at }) => {
    if (paused) return warn(`The schedule ${name} is paused.`, `Run \`holdfast schedules resume ${agent} ${name}\`.`);
    if (health === "failing" || health === "missed") {
      const remedy = `Fix the cause, then try it with \`holdfast schedules run ${agent} ${name}\`.`;
      return fail(`The schedule ${name} is ${health}. ${problem ?? ""}`.trim(), remedy);
    }
    if (next_at !== null || at !== null) return [];
    return warn(`The schedule ${name} will never fire.`, "Change its time in agent.yaml, or remove it.");
  });
  return orPass(problems, `None is failing or missed, of ${schedules.length}.`);
}

export function checkOutbox(outboxProblems: OutboxProblem[]): Result[] {
  const problems = outboxProblems.map(({ destination, rows, refusal }) =>
    refusal === null
      ? warn(
          `Messages to ${destination} cannot be delivered, and are being retried. Waiting: ${rows}.`,
          "Look for `outbox.retry` in the Worker's logs.",
        )
      : fail(
          `Messages to ${destination} were permanently refused: ${refusal} Parked: ${rows}.`,
          "They are kept and not sent again. Fix the cause; `holdfast costs --check` shows whether the ledger lacks calls.",
        ),
  );
  return orPass(problems, "No message is delayed.");
}
