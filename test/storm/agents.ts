import { stringify } from "yaml";
import { MODELS } from "../support/instance.ts";
import { formatTag, SCHEDULED } from "./tags.ts";

/** General-purpose agents, one for each protocol. */
export const GENERALISTS = ["desk-0", "desk-1", "desk-2"];
export const TEAMS = ["team-0", "team-1", "team-2"];
export const SCHEDULE_PATH = "/v1/agents/clock/schedules/tick";

/** Agents whose model uses its whole output limit. Their caps scale with the storm's size and run out midway. */
export function cappedAgentsFor(runs) {
  const cap = Math.max(0.02, runs / 10_000);
  const daily = (daily_action, multiple) => ({
    budget: { daily_usd: cap / multiple, daily_action, ceiling_multiple: 2 },
    limit: { scope: "agent", usd: cap },
  });
  return {
    "cap-skip": daily("skip", 1),
    "cap-alert": daily("alert", 2),
    "cap-fallback": daily("fallback", 2),
    "cap-run": { budget: { per_run_usd: 0.012 }, limit: { scope: "job", usd: 0.012 } },
  };
}

/** A time zone where it is about noon, so that no cap resets during the storm. */
export function noonZone() {
  const hoursBehind = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehind < 0 ? "" : "+"}${hoursBehind}`;
}

/** Creates the agents and teams. */
export async function createAgents({ api, toolsUrl, hookKey, cappedAgents }) {
  const tool = (name, keys) => ({
    description: name,
    url: `${toolsUrl}/${name}`,
    input_schema: { type: "object", properties: { tag: { type: "string" } }, required: ["tag"] },
    ...keys,
  });
  const worker = {
    model: MODELS.anthropic,
    max_output_tokens: 1000,
    max_concurrent_runs: 16,
    tools: ["write_file", "ask_helpers"],
    allow: ["notify", "upsert"],
    http_tools: {
      lookup: tool("lookup", { risk: "read_only" }),
      notify: tool("notify"),
      upsert: tool("upsert", { idempotent: true }),
      pay: tool("pay", { risk: "high_risk" }),
    },
  };
  const agent = (name, keys) =>
    api.post(`/v1/agents/${name}/commits`, { files: { "agent.yaml": stringify({ ...worker, ...keys }) } });

  await api.put("/v1/secrets/HOOK_KEY", { value: hookKey });
  const webhooks = { events: { scheme: "standard", secret: "HOOK_KEY", input: "{{trigger.input}}" } };
  for (const [index, model] of Object.values(MODELS).entries()) {
    await agent(GENERALISTS[index], { model, webhooks, delegates: GENERALISTS.toSpliced(index, 1) });
  }
  for (const [name, { budget }] of Object.entries(cappedAgents)) {
    await agent(name, { budget, delegates: GENERALISTS, fallback_model: MODELS["openai-chat"] });
  }
  for (const name of ["writer", "editor", "printer"]) await agent(name, { tools: undefined });
  for (const team of TEAMS) {
    await api.put(`/v1/teams/${team}`, {
      channels: { briefs: {}, drafts: {} },
      members: {
        writer: { listen: ["briefs"], can_send: ["drafts"] },
        editor: { listen: ["drafts"], output_wiring: ["printer"] },
        printer: {},
      },
    });
  }
  await agent("clock", { schedules: { tick: { every: "2s", input: formatTag(SCHEDULED, "answer") } } });
}
