import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { fireCron } from "../../src/cli/dev/cron.ts";
import { createClient } from "../../src/sdk/client/index.ts";
import { createAgent } from "./agent.ts";
import { holdfastCommand } from "./command.ts";
import { createHttp } from "./http.ts";
import { uniqueName } from "./names.ts";
import { startReceiver } from "./receiver.ts";

/** A test's handle on a running Holdfast. Functions that take a run also accept its id. */
export function createHandle({ url, adminToken, logFile, model }) {
  const client = createClient({ url, token: adminToken });
  const idOf = (run) => run.id ?? run;

  /** The run's first event of this name, once it has happened. */
  async function seen(run, name) {
    for await (const { event, data } of client.events(idOf(run))) {
      if (event === name) return data;
      if (event === "run.ended") throw new Error(`The run ended without ${name}: ${JSON.stringify(data)}`);
    }
  }

  const commit = (agent, files, options = {}) =>
    client.request("POST /v1/agents/{agent}/commits", { params: { agent }, body: { files, ...options } });

  const http = createHttp({ url, token: adminToken });
  const read = (run) => client.request("GET /v1/runs/{id}", { params: { id: idOf(run) } });

  return {
    url,
    adminToken,
    client,
    model,
    http,
    /** The items of a list's first page. */
    list: async (path) => (await http.get(path)).body.items,
    settings: (body) => client.request("PATCH /v1/settings", { body }),
    log: () => readFileSync(logFile, "utf8"),
    /** Fires the Cron Trigger, and waits for its handler. */
    cron: () => fireCron(url),
    cli: (args, options = {}) =>
      holdfastCommand(args, { ...options, env: { HOLDFAST_URL: url, HOLDFAST_TOKEN: adminToken, ...options.env } }),

    commit,
    agent: (config = {}, reply = "OK.", files = {}) => createAgent({ client, model, commit, config, reply, files }),

    seen,
    ended: (run) => seen(run, "run.ended"),
    /** Waits for the run to end, and returns all of its events. */
    events: (run) => Array.fromAsync(client.events(idOf(run))),
    read,
    /** The run, once it waits for this reason. */
    async waiting(run, reason) {
      await expect.poll(() => read(run)).toMatchObject({ waiting: { reason } });
      return read(run);
    },
    cancel: (run) => client.request("POST /v1/runs/{id}/cancel", { params: { id: idOf(run) } }),

    /** `{id, token}`, with an `http` and a `client` that use it. */
    async token(scopes, agents?) {
      const made = await client.request("POST /v1/tokens", { body: { name: uniqueName("token"), scopes, agents } });
      const access = { url, token: made.token };
      return { ...made, http: createHttp(access), client: createClient(access) };
    },
    /** `ref` is how agent.yaml names it. */
    async secret(value = uniqueName("value")) {
      const name = uniqueName("SECRET").toUpperCase();
      await client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value } });
      return { name, value, ref: `\${secrets.${name}}` };
    },
    /** See receiver.ts. It is closed when the test ends. */
    async receiver(answer?) {
      const receiver = await startReceiver(answer);
      onTestFinished(receiver.close);
      return receiver;
    },
  };
}
