import type { Finding } from "../../contract/doctor.ts";
import type { Budget } from "../../contract/money.ts";
import type { Schedule } from "../../contract/schedules.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { specIfValid } from "../../core/runs/setup.ts";
import type { Outbox } from "../../storage/outbox.ts";
import { destinationsOf } from "../alerts/targets.ts";
import type { Standing } from "../runners/serve.ts";
import { checkDestinations, type FindFailing } from "./alerts.ts";
import { checkCaps } from "./caps.ts";
import { examine, fail, failWith, orPass, type Result, warn } from "./finding.ts";
import { checkKeys, checkPrices } from "./models.ts";
import { recentRunsOf } from "./recent-runs.ts";
import { checkRunner, checkServer } from "./remote-tools.ts";
import { checkSecrets } from "./secrets.ts";
import { checkOutbox, checkSchedules, checkWork } from "./work.ts";

/** An agent, and what only other objects know of it. */
export interface AgentDeps {
  runtime: Runtime;
  outbox: Pick<Outbox, "problems">;
  /** The agent's accounts, or with null the fleet's. */
  accounts(agent: string | null): Promise<Budget>;
  findFailing: FindFailing;
  schedules(): Schedule[];
  /** Those of these agents that exist. */
  existing(names: string[]): Promise<string[]>;
  standingOf(runner: string): Promise<Standing>;
}

export async function examineAgent(patient: AgentDeps, skip: "mcp" | undefined): Promise<Finding[]> {
  const { runtime } = patient;
  const spec = specIfValid(runtime);
  const folder = () => checkFolder(runtime);
  if (!spec) return examine(runtime.agent, { folder });

  const { settings } = await runtime.fleet.refresh();
  const recent = recentRunsOf(runtime);
  const servers = skip === "mcp" ? [] : Object.entries(spec.mcp_servers);
  return examine(runtime.agent, {
    folder,
    keys: () => checkKeys(runtime, recent),
    prices: () => checkPrices(runtime, settings),
    caps: async () => {
      const [agent, fleet] = await Promise.all([patient.accounts(runtime.agent), patient.accounts(null)]);
      return checkCaps(runtime, settings, { agent, fleet, skip: recent.skip });
    },
    secrets: () =>
      checkSecrets(
        spec.secret_entries.map((entry) => JSON.parse(entry)),
        runtime.secrets,
      ),
    delegates: () => checkDelegates(spec.delegates, patient),
    mcp: async () => (await Promise.all(servers.map(([name, entry]) => checkServer(runtime, name, entry)))).flat(),
    runners: () =>
      Promise.all(Object.keys(spec.runners).map(async (name) => checkRunner(name, await patient.standingOf(name)))),
    schedules: () => checkSchedules(patient.schedules()),
    alerts: () => checkDestinations([...destinationsOf(spec), ...settings.alerts], patient.findFailing),
    work: () => checkWork(runtime),
    outbox: () => checkOutbox(patient.outbox.problems()),
  });
}

function checkFolder({ files }: Runtime): Result[] {
  try {
    const warnings = files
      .compile(new Map())
      .diagnostics.map(({ path, line, message }) =>
        warn(`${path}${line ? `:${line}` : ""}: ${message}`, `Edit ${path}, and push the folder again.`),
      );
    return orPass(warnings, "It compiles with no warning.");
  } catch (error) {
    return [failWith(error)];
  }
}

async function checkDelegates(delegates: string[], { existing }: AgentDeps): Promise<Result[]> {
  if (delegates.length === 0) return [];
  const found = await existing(delegates);
  const problems = delegates
    .filter((name) => !found.includes(name))
    .map((name) => fail(`The delegate ${name} does not exist.`, "Push that agent, or take it out of `delegates`."));
  return orPass(problems, `Each exists: ${delegates.join(", ")}.`);
}
