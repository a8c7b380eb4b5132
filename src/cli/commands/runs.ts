import type { Run, RunFilter } from "../../contract/runs.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { dollars, excerpt, formatCost, keyValues, table, time, tokens } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";
import { describeReview } from "./review.ts";

type Options = ListOptions & Pick<RunFilter, "agent" | "status" | "trigger" | "session"> & { parent?: string };

export const runs = command({
  name: "runs",
  examples: ["holdfast runs", "holdfast runs --agent triage --status failed -n 100", "holdfast runs RUN_ID"],
})
  .argument("[id]", "the run to show, with its tool calls and children")
  .option("--agent <agent>", "filter by agent")
  .option("--status <status>", "filter by status, such as running or failed")
  .option("--trigger <trigger>", "filter by trigger, such as api or delegate")
  .option("--session <name>", "filter by session")
  .option("--parent <id>", "only the children of this run")
  .addOption(limitOption())
  .action(async (id: string | undefined, options: Options) => {
    if (id !== undefined)
      return show(options, await connect().request("GET /v1/runs/{id}", { params: { id } }), describe);

    const { agent, status, trigger, session, parent } = options;
    const filter = { agent, status, trigger, session, parent_run_id: parent };
    await showList({
      ...options,
      read: (client, page) => client.request("GET /v1/runs", { query: { ...filter, ...page } }),
      cells: {
        ID: (run) => run.id,
        AGENT: (run) => run.agent,
        STATUS: (run) => run.status,
        TRIGGER: (run) => run.trigger,
        COST: formatCost,
        CREATED: (run) => time(run.created_at),
        INPUT: (run) => excerpt(run.input, 40),
      },
      whenEmpty: "No runs. Start one with `holdfast run AGENT INPUT`.",
    });
  });

function describe(run: Run): string {
  const about = {
    Run: run.id,
    Agent: run.agent,
    Status: run.status,
    Waiting: run.waiting?.message,
    Error: run.error && `${run.error.code}: ${run.error.message}`,
    Trigger: run.trigger,
    Parent: run.parent_run_id,
    Follows: run.follows_run_id,
    Session: run.session,
    Model: run.model,
    Usage: tokens(run.usage),
    Cost: formatCost(run),
    Created: time(run.created_at),
    Ended: run.ended_at && time(run.ended_at),
  };
  const sections = {
    Input: run.input,
    "Tool calls":
      run.tool_calls.length > 0 &&
      table(run.tool_calls, {
        TOOL: (call) => call.name,
        STATUS: (call) => call.status,
        INPUT: (call) => excerpt(JSON.stringify(call.input) ?? "", 50),
        OUTPUT: (call) => excerpt(call.output ?? "", 50),
      }),
    Children:
      run.children.length > 0 &&
      table(run.children, {
        ID: (child) => child.id,
        AGENT: (child) => child.agent,
        STATUS: (child) => child.status,
        TRIGGER: (child) => child.trigger,
        COST: (child) => dollars(child.cost_usd),
      }),
    Results:
      run.results &&
      table(run.results, {
        STATUS: (result) => result.status,
        COST: (result) => dollars(result.cost_usd),
        OUTPUT: (result) => excerpt(result.output ?? result.error?.message ?? "", 80),
      }),
    Review: run.review && describeReview(run.review),
    Captures: run.captures.join("\n"),
    Warnings: run.warnings.join("\n"),
    Output: run.output,
  };

  return [
    keyValues(about),
    ...Object.entries(sections).flatMap(([name, text]) =>
      text ? [`${name}\n${text.trimEnd().replace(/^/gm, "  ")}`] : [],
    ),
  ].join("\n\n");
}
