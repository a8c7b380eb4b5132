import type { AgentSummary } from "../../contract/agents.ts";
import type { Finding } from "../../contract/doctor.ts";
import type { Client } from "../../sdk/client/index.ts";
import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { reportFailure } from "../failure.ts";
import { describeFindings, EXIT_FAILED, EXIT_UNCHECKED, fetchFindings, worstStatus } from "../findings.ts";
import { formatCost } from "../format.ts";
import { show } from "../terminal.ts";

interface Options extends JsonOption {
  mcp: boolean;
  ping?: boolean;
}

const PING_TIMEOUT_S = 60;
/** The lowest output limit that every provider accepts. */
const PING_TOKENS = 16;

export const doctor = command({
  name: "doctor",
  examples: ["holdfast doctor", "holdfast doctor triage --ping", "holdfast doctor --no-mcp --json"],
})
  .argument("[agent]", "check only this agent")
  .option("--ping", "make one tiny paid call to each agent's `model`")
  .option("--no-mcp", "skip the MCP servers")
  .addHelpText("after", "\nExit codes:\n  0 nothing failed, 1 a check failed, 2 the checks could not run")
  .action(async (agent: string | undefined, options: Options) => {
    try {
      const client = connect();
      // Ping first, since the checks report the result of the latest model call.
      const pings = options.ping ? await pingModels(client, agent) : [];
      const items = [...(await fetchFindings(client, agent, options)), ...pings];
      const status = worstStatus(items);
      show(options, { status, items }, () => describeFindings(items));
      if (status === "fail") process.exitCode = EXIT_FAILED;
    } catch (error) {
      reportFailure(error, { json: options.json === true });
      process.exitCode = EXIT_UNCHECKED;
    }
  });

async function pingModels(client: Client, agent: string | undefined): Promise<Finding[]> {
  const agents: AgentSummary[] =
    agent === undefined
      ? (await Array.fromAsync(client.items("GET /v1/agents"))).filter(({ paused }) => !paused)
      : [await client.request("GET /v1/agents/{agent}", { params: { agent } })];
  const agentByModel = new Map(agents.map((summary) => [summary.model, summary]));
  return Promise.all([...agentByModel.values()].map((summary) => ping(client, summary)));
}

/** A helper call has no persona or tools, so it is tiny. Caps and the queue apply as they do to any call. */
async function ping(client: Client, { name: agent, model }: AgentSummary): Promise<Finding> {
  const limits = { max_output_tokens: PING_TOKENS, timeout_s: PING_TIMEOUT_S, wait_s: 2 * PING_TIMEOUT_S };
  const run = await client.request("POST /v1/agents/{agent}/helpers", {
    params: { agent },
    body: { prompts: [`This is a check of ${agent}. Reply with OK.`], model, ...limits },
  });
  // A reasoning model may use up these few tokens before it writes any text, which still counts as a response.
  if (run.status === "succeeded" || (run.usage.output_tokens > 0 && !run.cost_estimated))
    return { agent, check: "ping", status: "pass", message: `${model} answered (${formatCost(run)}).`, remedy: null };
  const cause = (run.results?.[0]?.error ?? run.error)?.message ?? `The call is ${run.status}.`;
  const remedy = `See \`holdfast runs ${run.id}\`.`;
  return { agent, check: "ping", status: "fail", message: `${model} did not answer. ${cause}`, remedy };
}
