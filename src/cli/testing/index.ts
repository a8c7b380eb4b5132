import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import type { ModelCall } from "../../contract/runs.ts";
import { type AgentHandle, type Client, createClient, type RunEvent } from "../../sdk/client/index.ts";
import { type Folder, scriptedFiles, scriptedModel } from "./scripted-folder.ts";

export type { Reply, Turn } from "./scripted-folder.ts";

const LAUNCHER = join(import.meta.dirname, `launcher${extname(import.meta.filename)}`);

export interface TestAgentOptions extends Folder {
  /** Dollars per million tokens; 1 and 5 by default. Four bytes count as a token. */
  price?: { input: number; output: number };
}

export interface TestHoldfast {
  url: string;
  token: string;
  /** Stops the instance and deletes its data. */
  stop(): Promise<void>;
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

async function startInstance() {
  const isRecent = Number.parseInt(process.versions.node, 10) >= 24;
  const execPath = isRecent ? process.execPath : createRequire(import.meta.url).resolve("node/bin/node");
  const child = fork(LAUNCHER, { execPath, execArgv: [], stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const failed = exited.then(() => Promise.reject(new Error("Holdfast did not start. Its error is printed above.")));
  const { url, token }: Pick<TestHoldfast, "url" | "token"> = (await Promise.race([once(child, "message"), failed]))[0];

  async function stop(): Promise<void> {
    if (child.connected) child.disconnect();
    await exited;
  }
  return { url, token, stop };
}
