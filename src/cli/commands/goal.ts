import { messageOf } from "../../contract/errors.ts";
import type { Goal } from "../../contract/goals.ts";
import type { Client, RunEvent } from "../../sdk/client/index.ts";
import { approvalPrompt } from "../approval-prompt.ts";
import { type JsonOption, parseList, parseNumber } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { EXIT_CODES_HELP, followRun, printOutcome, progressLine } from "../follow-run.ts";
import { excerpt, table } from "../format.ts";
import { textOrStdin } from "../input.ts";
import { type ReviewFlags, reviewedCommand, toReviewOptions } from "../review-flags.ts";
import { print, printErr, printJson, show } from "../terminal.ts";

interface Options extends JsonOption, ReviewFlags {
  agents?: string[];
  split?: boolean;
  approvePlan?: boolean;
  timeout?: number;
  show?: string;
}

export const goal = reviewedCommand({
  name: "goal",
  description: "Assign a goal to the best-suited agents and follow it to the end; Ctrl-C cancels it",
  examples: [
    'holdfast goal "Should our backups move to cheaper storage?"',
    'holdfast goal "Prepare the release" --split --approve-plan',
    "holdfast runs --trigger goal",
    "holdfast goal --show RUN_ID",
  ],
})
  .argument("[input]", "the goal, or - to read it from standard input")
  .option("--agents <names>", "choose only from these agents, as a,b", parseList)
  .option("--split", "use the planner even if there is only one agent, or a keyword matches one")
  .option("--approve-plan", "start nothing until the plan is approved")
  .option("--timeout <seconds>", "end the goal as timed_out after this long", parseNumber)
  .option("--show <id>", "show an earlier goal's plan instead of starting a goal")
  .addHelpText("after", EXIT_CODES_HELP)
  .action(async (input: string | undefined, options: Options) => {
    if ((input === undefined) === (options.show === undefined))
      throw new CommandError("Specify either a goal, or --show with a goal's id.");
    const client = connect();
    if (input === undefined) return show(options, await readGoal(client, options.show ?? ""), describePlan);

    const body = {
      input: await textOrStdin(input),
      agents: options.agents,
      split: options.split,
      approve_plan: options.approvePlan,
      review: toReviewOptions(options),
      timeout_s: options.timeout,
      wait_s: 0,
    };
    const watcher = createWatcher(client, options);
    const ended = await followRun({
      client,
      start: (signal) => client.request("POST /v1/goals", { body, signal }),
      onEvent: watcher.onEvent,
      onApproval: approvalPrompt(client),
    });
    await watcher.done();
    if (options.json) return printJson(await readGoal(client, ended.id));
    if (ended.output) print(ended.output);
    printOutcome(ended);
  });

const readGoal = (client: Client, id: string) => client.request("GET /v1/goals/{id}", { params: { id } });

function describePlan({ run, plan }: Goal): string {
  if (!plan) return `The goal has no plan. Its status is ${run.status}.`;
  const rows = table(plan.sub_goals, {
    "SUB-GOAL": ({ id }) => id,
    AGENT: ({ agent }) => agent,
    STATUS: ({ status }) => status,
    AFTER: ({ after }) => after.join(", "),
    INPUT: ({ input }) => excerpt(input, 50),
  });
  return `${plan.reason}\n${rows}`;
}

/** Follows each sub-goal too, since that is where the work is done. */
function createWatcher(client: Client, { json }: JsonOption) {
  const log = json ? () => {} : printErr;
  const followers: Promise<void>[] = [];
  let goalId = "";
  let planShown: Promise<void> | undefined;

  async function follow(id: string, agent: string): Promise<void> {
    planShown ??= readGoal(client, goalId).then((read) => log(describePlan(read)));
    await planShown;
    for await (const event of client.events(id)) {
      const line = event.event === "run.ended" ? event.data.status : goalProgressLine(event);
      if (line !== undefined) log(`[${agent}] ${line}`);
    }
  }

  function onEvent(event: RunEvent): void {
    if (event.event === "run.started") goalId = event.data.id;
    if (event.event === "child.started" && event.data.trigger === "sub_goal") {
      const { id, agent } = event.data;
      followers.push(follow(id, agent).catch((error) => printErr(`[${agent}] not followed: ${messageOf(error)}`)));
    }
    const line = goalProgressLine(event);
    if (line !== undefined) log(line);
  }
  return { onEvent, done: () => Promise.all(followers) };
}

/** Skips events about child runs, which the plan and the review verdicts already describe. */
function goalProgressLine(event: RunEvent): string | undefined {
  const isAboutChildren =
    event.event === "child.started" || (event.event === "run.waiting" && event.data.reason === "children");
  return isAboutChildren ? undefined : progressLine(event);
}
