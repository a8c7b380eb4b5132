import { command, type JsonOption } from "../command.ts";
import { excerpt } from "../format.ts";
import { showList } from "../list.ts";

export const agents = command({
  name: "agents",
  examples: ["holdfast agents", "holdfast agents --json | jq -r '.items[].name'"],
}).action(async (options: JsonOption) => {
  await showList({
    ...options,
    read: (client, query) => client.request("GET /v1/agents", { query }),
    cells: {
      NAME: (agent) => agent.name,
      MODEL: (agent) => agent.model,
      STATE: (agent) => (agent.paused ? "paused" : "active"),
      DESCRIPTION: (agent) => excerpt(agent.description),
    },
    whenEmpty: "No agents. Create one with `holdfast init NAME`, then `holdfast push NAME`.",
  });
});
