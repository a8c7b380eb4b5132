import type { Finding } from "../../contract/doctor.ts";
import { LIMITS } from "../../contract/limits.ts";
import { type AgentHost, agentMethods, fleetOf, type Platform } from "../../core/index.ts";
import { destinationsOf } from "../alerts/index.ts";
import { schedulesOf } from "../schedules/index.ts";
import { checkCaps } from "./caps.ts";
import { checkDestinations, checkRunner, checkServer } from "./connections.ts";
import { fail, failWith, orPass, type Result, runChecks, warn } from "./finding.ts";
import { checkPrices, checkProviders } from "./models.ts";
import { recentRunsOf } from "./recent-runs.ts";
import { checkSecrets } from "./secrets.ts";
import { checkOutbox, checkSchedules, checkWork } from "./work.ts";

const ALL = { limit: LIMITS.pageSize };

export const doctorMethods = agentMethods("doctor", { examine: checkAgent });

export async function checkAgent(host: AgentHost, skip: "mcp" | undefined): Promise<Finding[]> {
  const { platform } = host;
  const spec = host.specIfValid();
  const folder = () => checkFolder(host);
  if (!spec) return runChecks(host.agent, { folder });

  const settings = await host.settings.refresh();
  const recent = recentRunsOf(host);
  const servers = skip === "mcp" ? [] : Object.entries(spec.mcp_servers);
  return runChecks(host.agent, {
    folder,
    keys: () => checkProviders(host, recent),
    prices: () => checkPrices(host, settings),
    caps: async () => {
      const [agent, fleet] = await Promise.all([fleetOf(platform).budget(host.agent), fleetOf(platform).budget(null)]);
      return checkCaps(host, settings, { agent, fleet, skip: recent.skip });
    },
    secrets: () => checkSecrets(spec.secret_names, platform.secrets),
    delegates: () => checkDelegates(spec.delegates, platform),
    mcp: async () => (await Promise.all(servers.map(([name, entry]) => checkServer(host, name, entry)))).flat(),
    runners: () => Promise.all(Object.keys(spec.runners).map((name) => checkRunner(host, name))),
    schedules: () => checkSchedules(schedulesOf(host).list(ALL).items),
    alerts: () => checkDestinations([...destinationsOf(host), ...settings.alerts], platform),
    work: () => checkWork(host),
    outbox: () => checkOutbox(host.outbox.problems()),
  });
}

function checkFolder({ files }: Pick<AgentHost, "files">): Result[] {
  try {
    const warnings = files
      .compile(new Map())
      .diagnostics.map(({ path, line, message }) =>
        warn(`${path}${line ? `:${line}` : ""}: ${message}`, `Edit ${path}, and push the folder again.`),
      );
    return orPass(warnings, "The folder compiles without warnings.");
  } catch (error) {
    return [failWith(error)];
  }
}

async function checkDelegates(delegates: string[], platform: Platform): Promise<Result[]> {
  if (delegates.length === 0) return [];
  const problems = (await fleetOf(platform).missingAgents(delegates)).map((name) =>
    fail(`The delegate ${name} does not exist.`, "Push that agent, or take it out of `delegates`."),
  );
  return orPass(problems, `Each exists: ${delegates.join(", ")}.`);
}
