import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { CaseResult, Eval } from "../../contract/evals.ts";
import type { Client } from "../../sdk/client/index.ts";
import { command, type JsonOption, parseList } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { type EvalTarget, folderTarget } from "../eval/folder.ts";
import { toJunit } from "../eval/junit.ts";
import { reportFailure } from "../failure.ts";
import { followRun } from "../follow-run.ts";
import { dollars, formatCost, formatScore } from "../format.ts";
import { agentNameOf, diagnosticLines, diagnosticsOf } from "../push/report.ts";
import { printErr, show } from "../terminal.ts";

interface Options extends JsonOption {
  dir?: string;
  commit?: string;
  baseline?: string;
  cases?: string[];
  judge?: string;
  junit?: string;
}

const EXIT_UNFINISHED = 2;
const PROGRESS_EVERY_MS = 1000;

const evaluate = command({
  name: "eval",
  examples: [
    "holdfast eval triage",
    "holdfast eval --dir triage --baseline head --junit evals.xml",
    "holdfast eval triage --cases decline,001_*",
  ],
})
  .argument("[agent]", "the agent (default: the name of --dir)")
  .option("--dir <dir>", "evaluate this folder as it is, without pushing it")
  .option("--commit <id>", "evaluate this commit (default: head)")
  .option("--baseline <id>", "run the cases under this commit too, or under `head`, and fail only on a regression")
  .option("--cases <names>", "only these ids or categories, as a,b; * is a wildcard", parseList)
  .option("--judge <model>", "the judge model, instead of the one in evals/judge.md")
  .option("--junit <file>", "write JUnit XML")
  .addHelpText(
    "after",
    "\nExit codes:\n  0 passed, 1 a failure or (with --baseline) a regression, 2 it could not finish",
  )
  .action(async (name: string | undefined, options: Options) => {
    let target: EvalTarget | undefined;
    try {
      const { dir } = options;
      if (name === undefined && dir === undefined) throw new CommandError("Specify an agent, or a folder with --dir.");
      const [client, agent] = [connect(), await agentNameOf(dir ?? ".", name)];
      target = dir === undefined ? { agent } : await folderTarget(client, agent, dir, options.baseline);
      await runEval(client, target, agent, options);
    } catch (error) {
      if (!options.json) diagnosticLines(options.dir ?? "", diagnosticsOf(error) ?? []).forEach(printErr);
      reportFailure(error, { json: options.json === true });
      process.exitCode = EXIT_UNFINISHED;
    } finally {
      await target?.close?.();
    }
  });

async function runEval(client: Client, { agent, files }: EvalTarget, name: string, options: Options): Promise<void> {
  const { commit, baseline, cases, judge, junit } = options;
  const shown = new Set<string>();
  async function pollResults(id: string): Promise<Eval> {
    const report = await client.request("GET /v1/evals/{id}", { params: { id } });
    for (const result of report.results.filter(({ path }) => !shown.has(path)))
      printErr(`[${shown.add(result.path).size}/${report.cases}] ${describeCase(result)}`);
    return report;
  }

  let poller: NodeJS.Timeout | undefined;
  const run = await followRun({
    client,
    async start(signal) {
      const body = { files, commit, baseline, cases, judge, wait_s: 0 };
      const started = await client.request("POST /v1/agents/{agent}/evals", { params: { agent }, body, signal });
      // A failed poll only delays the progress output.
      poller = setInterval(() => pollResults(started.id).catch(() => {}), PROGRESS_EVERY_MS);
      return started;
    },
    onEvent({ event, data }) {
      if (event === "run.warning") printErr(`warning: ${data.message}`);
    },
  }).finally(() => clearInterval(poller));

  const report = { ...(await pollResults(run.id)), agent: name };
  process.exitCode = run.status === "succeeded" ? Number(!report.ok) : EXIT_UNFINISHED;
  if (run.error) printErr(`${run.error.code}: ${run.error.message}`);
  const lines = [
    ...(report.baseline ? [`baseline: ${describeTotals(report.baseline, report.cases)}`] : []),
    `${report.ok ? "ok" : "not ok"}: ${describeTotals(report, report.cases)}`,
    [report.judge && `judged by ${report.judge}`, `${formatCost(run)} in total`, run.id].filter(Boolean).join(" · "),
  ];
  show(options, report, () => lines.join("\n"));
  if (junit === undefined) return;
  mkdirSync(dirname(junit), { recursive: true });
  writeFileSync(junit, toJunit(report));
}

function describeCase({ verdict, category, id, weighted_score, baseline, regressed, problems }: CaseResult): string {
  const before = baseline
    ? ` (${regressed ? "REGRESSION, " : ""}was ${baseline.verdict} ${formatScore(baseline.weighted_score)})`
    : "";
  return [`${verdict} ${formatScore(weighted_score)} ${category}/${id}${before}`, ...problems].join("\n      ");
}

const describeTotals = ({ passed, mean_score, cost_usd }: NonNullable<Eval["baseline"]>, cases: number) =>
  `${passed} of ${cases} passed, mean score ${formatScore(mean_score)}, ${dollars(cost_usd)}`;

export { evaluate as eval };
