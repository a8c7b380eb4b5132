import { availableParallelism, cpus, loadavg } from "node:os";
import { Option, program } from "commander";
import { writeToDocs } from "./docs.ts";
import { figure, toMarkdown, type Workload } from "./report.ts";
import { agents } from "./workloads/agents.ts";
import { batches, helpers } from "./workloads/helpers.ts";
import { holds } from "./workloads/holds.ts";
import { ledger } from "./workloads/ledger.ts";
import { memory } from "./workloads/memory.ts";
import { profile } from "./workloads/profile.ts";
import { race } from "./workloads/race.ts";
import { recovery } from "./workloads/recovery.ts";
import { w1, w2, w3, w4 } from "./workloads/runs.ts";
import { sessions } from "./workloads/sessions.ts";
import { startup } from "./workloads/startup.ts";
import { teams } from "./workloads/teams.ts";
import { webhooks } from "./workloads/webhooks.ts";
import { writes } from "./workloads/writes.ts";

const WORKLOADS: Record<string, Workload> = {
  w1,
  w2,
  w3,
  w4,
  profile,
  writes,
  startup,
  recovery,
  race,
  holds,
  helpers,
  teams,
  webhooks,
  ledger,
  memory,
  sessions,
  agents,
  batches,
};

program
  .name("npm run bench --")
  .description("Measures Holdfast in local workerd, and prints the tables of docs/benchmarks.md.")
  .addOption(new Option("--only <names...>", "run only these").choices(Object.keys(WORKLOADS)))
  .option("--quick", "take fewer samples at smaller sizes; without --only, run just w1 and w2")
  .option("--json", "end with the figures as one line of JSON")
  .option("--write", "put the tables into docs/benchmarks.md")
  .parse();
const options = program.opts<{ only?: string[]; quick?: boolean; json?: boolean; write?: boolean }>();
const { quick = false, only = quick ? ["w1", "w2"] : Object.keys(WORKLOADS) } = options;

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.versions.node}`;

const figures: Record<string, unknown> = {};
for (const [name, workload] of Object.entries(WORKLOADS).filter(([name]) => only.includes(name))) {
  try {
    const report = await workload({ quick });
    figures[name] = report.figures;
    const command = `npm run bench -- --only ${name}${quick ? " --quick" : ""}`;
    const table = `${toMarkdown(report.table)}\n\n\`${command}\` on ${machine}; load average ${figure(loadavg()[0] ?? 0, 1)}.`;
    console.log(`### ${report.title}\n\n${table}\n`);
    if (options.write) writeToDocs(name, table);
  } catch (error) {
    console.error(`The benchmark ${name} failed.`, error);
    process.exitCode = 1;
  }
}
const rounded = (_key: string, value: unknown) => (typeof value === "number" ? Number(value.toPrecision(6)) : value);
if (options.json) console.log(JSON.stringify(figures, rounded));
