import * as z from "zod";
import { type FailureCode, HoldfastError } from "../../contract/errors.ts";
import {
  type AgentHost,
  AWAIT_CHILDREN,
  type ChildReport,
  type ChildRequest,
  type Task,
  toChanges,
  type Workflow,
  type WorkflowContext,
} from "../../core/index.ts";
import { archivePath, changeSubGoal, closeGoal } from "./goal-file.ts";
import { assigneeOf, type StandingGoal, type StandingSubGoal } from "./standing-goal-file.ts";

/** These failures are not the sub-goal's fault, so the next slot retries it. */
const INTERRUPTIONS: (FailureCode | undefined)[] = ["budget_exceeded", "provider_error"];

const Work = z.object({ id: z.string(), agent: z.string(), input: z.string(), rubric: z.array(z.string()) });
type Work = z.infer<typeof Work>;

const isOpen = ({ status }: StandingSubGoal) => status !== "complete" && status !== "abandoned";

export const standingTask = (instructions = ""): Task => ({
  kind: "procedure",
  name: "standing-goal",
  input: "Advance goal.md.",
  params: { instructions },
});

/** One slot of a schedule with `goal: true`: does the next sub-goal of goal.md, under review, and records how it went. */
export const advanceStandingGoal =
  (host: AgentHost): Workflow =>
  async (context, params) => {
    const work = await context.once("claim", Work.nullable(), () =>
      claim(host, context, z.string().parse(params.instructions)),
    );
    const report = work && context.child("sub-goal", () => childRequestFor(work));
    if (report === undefined) return AWAIT_CHILDREN;
    if (report) await recordOutcome(host, context, report);
    const archived = await archive(host, context);

    if (work && report?.status !== "succeeded") {
      const message = `The sub-goal ${work.id} ended as ${report?.status}. ${report?.error?.message ?? ""}`.trim();
      return { status: "failed", error: { code: report?.error?.code ?? "internal", message } };
    }
    const parts = [report?.output, archived && `The goal is finished, and archived as ${archived}.`].filter(Boolean);
    return { status: "succeeded", error: null, output: parts.join("\n\n") || explainIdle(host) };
  };

const childRequestFor = ({ agent, input, rubric }: Work): ChildRequest => ({
  agent,
  trigger: "sub_goal",
  task: { kind: "conversation", input, review: { rubric } },
});

type Edit = (goal: StandingGoal, text: string, today: string) => Record<string, string | null> | undefined;

/** Thrown to abort a commit that has nothing to write. */
const UNCHANGED = new Error("goal.md needs no change.");

/** Edits goal.md as it is at the time of the commit, once per `step` of a run. Returns the paths written. */
async function editGoal(host: AgentHost, { run, signal }: WorkflowContext, step: string, edit: Edit) {
  const today = await host.today();
  const changes = async () => {
    const goal = host.files.spec.standing_goal;
    const files = goal && edit(goal, (await host.files.readText(goal.path)) ?? "", today);
    if (!files) throw UNCHANGED;
    return toChanges(files);
  };
  const runId = run.record.id;
  try {
    const options = { author: "holdfast", message: step, runId, key: `${runId}/${step}`, signal };
    return (await host.files.commit(changes, options)).changed;
  } catch (error) {
    if (error === UNCHANGED) return [];
    throw error;
  }
}

const teamOf = ({ agent, files }: Pick<AgentHost, "agent" | "files">) => ({
  name: agent,
  delegates: files.spec.delegates,
});
const isRunning = ({ runs }: Pick<AgentHost, "runs">, { run_id }: StandingSubGoal) => runs.unfinished.has(run_id ?? "");

/** Marks the next sub-goal as this run's, so that two runs never do the same one. */
async function claim(host: AgentHost, context: WorkflowContext, instructions: string): Promise<Work | null> {
  const run_id = context.run.record.id;
  const earlier = host.files.spec.standing_goal?.sub_goals ?? [];
  await editGoal(host, context, "Start a sub-goal", ({ active, path, sub_goals }, text, today) => {
    const isComplete = (id: string) => sub_goals.some((other) => other.id === id && other.status === "complete");
    const next = sub_goals.find(
      (subGoal) =>
        (subGoal.status === "pending" || subGoal.status === "in_progress") &&
        subGoal.blocked_by.every(isComplete) &&
        assigneeOf(subGoal, teamOf(host)) !== undefined &&
        !isRunning(host, subGoal),
    );
    if (!active || !next) return undefined;
    const history = next.status === "pending" ? `\`${next.id}\` is in progress` : undefined;
    const fields = { status: "in_progress", run_id };
    return { [path]: changeSubGoal(text, { index: sub_goals.indexOf(next), fields, today, history }) };
  });

  const goal = host.files.spec.standing_goal;
  const subGoal = goal?.sub_goals.find((claimed) => claimed.run_id === run_id);
  if (!goal || !subGoal) return null;
  const { id, label, done_when } = subGoal;
  const wasTried = earlier.some((before) => before.id === id && before.status !== "pending");
  const list = (title: string, items: string[]) => items.length > 0 && [title, ...items].join("\n- ");
  const parts = [
    label,
    list("It is done when:", done_when),
    `That is the next sub-goal of a standing goal. Do only that. The goal is: ${goal.intent}`,
    list("The whole goal is reached when:", goal.success_criteria),
    wasTried && "An earlier attempt was interrupted. Check what it has done before you repeat anything.",
    instructions,
  ];
  const agent = assigneeOf(subGoal, teamOf(host)) ?? host.agent;
  const rubric = done_when.length > 0 ? done_when : [`This has been done: ${label}`];
  return { id, agent, input: parts.filter(Boolean).join("\n\n"), rubric };
}

/** If a person has changed the sub-goal's status in the meantime, their change is kept. */
function recordOutcome(host: AgentHost, context: WorkflowContext, { id: child, status, error }: ChildReport) {
  return editGoal(host, context, "Record how a sub-goal ended", ({ path, sub_goals }, text, today) => {
    const subGoal = sub_goals.find(({ run_id }) => run_id === context.run.record.id);
    if (subGoal?.status !== "in_progress" || INTERRUPTIONS.includes(error?.code)) return undefined;
    const fields: Record<string, string> =
      status === "succeeded" ? { status: "complete", completed: today } : { status: "blocked" };
    const history = `\`${subGoal.id}\` is ${fields.status} (run ${child}: ${status})`;
    return { [path]: changeSubGoal(text, { index: sub_goals.indexOf(subGoal), fields, today, history }) };
  });
}

/** Archives the goal if it is finished, and returns its new path. */
async function archive(host: AgentHost, context: WorkflowContext): Promise<string | undefined> {
  const edit: Edit = ({ active, intent, path, sub_goals }, text, today) => {
    if (!active || sub_goals.some(isOpen)) return undefined;
    const target = archivePath(intent, today, (taken) => host.files.tree.file(taken) !== undefined);
    return { [path]: null, [target]: closeGoal(text, today) };
  };
  const written = await editGoal(host, context, "Archive the goal", edit);
  return written.find((path) => path.includes("/"));
}

/** Says why there is nothing to do. A goal that is stuck throws, so that its schedule fails and raises an alert. */
function explainIdle(host: AgentHost): string {
  const goal = host.files.spec.standing_goal;
  if (!goal?.active) return "There is no active goal in goal.md.";
  const open = goal.sub_goals.filter(isOpen);
  if (open.some((subGoal) => isRunning(host, subGoal))) return "Another run is working on the goal.";
  const reasons = open.map((subGoal) => {
    const { id, status, assigned, blocked_by } = subGoal;
    if (status === "blocked") return `${id} is blocked`;
    if (!assigneeOf(subGoal, teamOf(host))) return `${id} is assigned to ${assigned}`;
    return `${id} needs ${blocked_by.join(", ")}`;
  });
  throw new HoldfastError(
    "conflict",
    `No sub-goal can proceed: ${reasons.join("; ")}. Change a \`status\` in ${goal.path}.`,
  );
}
