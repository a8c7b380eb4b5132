import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { serveTools } from "../../../src/sdk/client/runner.ts";
import { turns } from "../../support/model-server.ts";
import { uniqueName } from "../../support/names.ts";
import { scratch } from "../../support/scratch.ts";

export const runnerName = () => uniqueName("box").replace("_", "-");

export const schemaOf = (properties) => ({ type: "object", properties });

/** A model that makes these calls, given as `[tool, input]`, one a turn, and then says "Done.". */
export const calling = (runner, ...calls) =>
  turns(...calls.map(([tool, input = {}]) => ({ calls: [{ name: `${runner}__${tool}`, input }] })), "Done.");

/** The keys of an agent that runs these tools without approval. */
export const trusting = (runner, tools, entry = {}) => ({
  runners: { [runner]: { risks: Object.fromEntries(tools.map((tool) => [tool, "reversible_write"])), ...entry } },
});

/** A function as a tool. `calls` has what it was given. */
export function localTool(name, answer = (_call) => "done", changes = {}) {
  const calls = [];
  async function run(call) {
    calls.push(call);
    return { status: "ok", output: await answer(call) };
  }
  return { calls, tool: { name, description: "", input_schema: { type: "object" }, tier: "api", run, ...changes } };
}

/** A runner in this process, once it is connected. `served` settles when it gives up or is stopped. */
export async function serve(holdfast, name, tools, { client = holdfast.client, heartbeatS = 15 } = {}) {
  const control = new AbortController();
  const events = [];
  const { promise: connected, resolve } = Promise.withResolvers();
  const served = serveTools({
    client,
    url: holdfast.url,
    name,
    tools: tools.map(({ tool }) => tool),
    heartbeatS,
    signal: control.signal,
    onEvent(event) {
      events.push(event);
      if (event.type === "connected") resolve();
    },
  });
  onTestFinished(() => control.abort());
  await Promise.race([connected, served]);

  async function stop() {
    control.abort();
    await expect.poll(() => listed(holdfast, name)).toMatchObject({ connected: false });
  }
  return { events, served, stop };
}

export async function listed({ client }, name) {
  return (await Array.fromAsync(client.items("GET /v1/runners"))).find((runner) => runner.name === name);
}

/** `holdfast runner` on a file, with a token that can do nothing else, once it is connected. */
export async function startRunnerOn(holdfast, cwd, env = {}) {
  const name = runnerName();
  const { token } = await holdfast.token(["runner"]);
  const command = holdfast.cli(["runner", "--name", name], { cwd, env: { HOLDFAST_TOKEN: token, ...env } });
  await expect.poll(() => command.output.stdout || command.output.stderr).toContain(`${name} is connected`);
  return { name, command, cwd, token };
}

export const startRunner = (holdfast, file, env = {}) =>
  startRunnerOn(holdfast, scratch({ "runner.yaml": stringify({ name: "unused", ...file }) }), env);

/** The run's latest approval, once it is the `count`th. */
export async function asked({ client }, run, count = 1) {
  let seen = 0;
  for await (const { event, data } of client.events(run.id)) {
    if (event === "approval.requested" && ++seen === count) return data;
  }
  throw new Error(`The run ended after ${seen} approvals.`);
}

export const decide = ({ client }, { id }, decision) =>
  client.request("POST /v1/approvals/{id}", { params: { id }, body: { decision } });
