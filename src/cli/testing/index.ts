import type { ModelCall } from "../../contract/runs.ts";
import { type AgentHandle, type Client, createClient, type RunEvent } from "../../sdk/client/index.ts";
import { type Instance, startInstance } from "./instance.ts";
import { type Folder, scriptedFiles, scriptedModel } from "./scripted-folder.ts";

export type { Reply, Turn } from "./scripted-folder.ts";

export interface TestAgentOptions extends Folder {
  /** Dollars per million tokens; 1 and 5 by default. Four bytes count as a token. */
  price?: { input: number; output: number };
}

export interface TestHoldfast extends Instance {
  /** Uses the admin token. */
  client: Client;
  /** Commits an agent whose model gives these replies. Its tools, gates and caps are real. */
  agent(name: string, options: TestAgentOptions): Promise<AgentHandle>;
  /** A run's model calls, earliest first, each with its request and its cost. */
  calls(run: { id: string }): Promise<ModelCall[]>;
  /** Waits for the run to end, and returns all of its events. */
  events(run: { id: string }): Promise<RunEvent[]>;
  /** Today's spending in dollars, for one agent or for all. */
  spent(agent?: { name: string }): Promise<number>;
}

/** Starts the real Worker in workerd, on a free loopback port, with no data and no provider keys. */
export async function startHoldfast(): Promise<TestHoldfast> {
  const instance = await startInstance();
  const client = createClient(instance);

  return {
    ...instance,
    client,
    async agent(name, { price = { input: 1, output: 5 }, ...folder }) {
      const body = { files: scriptedFiles(name, folder) };
      await client.request("PATCH /v1/settings", { body: { prices: { [scriptedModel(name)]: price } } });
      await client.request("POST /v1/agents/{agent}/commits", { params: { agent: name }, body });
      return client.agent(name);
    },
    calls: ({ id }) => all(client.items("GET /v1/runs/{id}/calls", { params: { id } })),
    events: ({ id }) => all(client.events(id)),
    async spent(agent) {
      const budget = agent
        ? client.request("GET /v1/agents/{agent}/budget", { params: { agent: agent.name } })
        : client.request("GET /v1/budget");
      return (await budget).daily.spent_usd;
    },
  };
}

/** Node 20 has no `Array.fromAsync`. */
async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}
