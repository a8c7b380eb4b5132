import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { never, sharedHoldfast } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";
import { calling, schemaOf, startRunner, trusting } from "./support.ts";

const holdfast = await sharedHoldfast();

const node = (script, ...args) => [process.execPath, "-e", script, "--", ...args];
const MCP_SERVER = [process.execPath, join(import.meta.dirname, "mcp-server.ts")];

async function callsOf({ name }, ...calls) {
  const tools = calls.map(([tool]) => tool);
  const agent = await holdfast.agent(trusting(name, tools), calling(name, ...calls));
  return (await agent.run()).tool_calls;
}

test("a command gets its input as whole arguments and a minimal environment, and reports how it ended", async () => {
  const runner = await startRunner(
    holdfast,
    {
      commands: {
        echo: { command: ["printf", "<%s>", { input: "text" }], input_schema: schemaOf({ text: { type: "string" } }) },
        env: { command: ["env"], env: { SET: "here" }, pass_env: ["PASSED"] },
        fail: { command: ["sh", "-c", "echo so far; echo no disk >&2; exit 3"] },
        missing: { command: ["./no-such-program"] },
        flood: { command: ["seq", "100000"], max_output_bytes: 100 },
        slow: { command: ["sleep", "60"], timeout_s: 0.1 },
      },
    },
    { PASSED: "on", PRIVATE: "kept" },
  );
  const text = `a b; touch made $(touch made) \`touch made\` "'\n語 *`;
  const [echo, dashed, env, fail, missing, flood, slow] = await callsOf(
    runner,
    ["echo", { text }],
    ["echo", { text: "--help" }],
    ["env"],
    ["fail"],
    ["missing"],
    ["flood"],
    ["slow"],
  );

  expect(echo).toMatchObject({ status: "ok", output: `<${text}>` });
  expect(readdirSync(runner.cwd)).toEqual(["runner.yaml"]);
  expect(dashed.output).toMatch(/^invalid_tool_input: text: a value cannot start with "-"/);
  expect(env.output.split("\n")).toEqual(expect.arrayContaining(["SET=here", "PASSED=on"]));
  expect(env.output).not.toMatch(/PRIVATE|HOLDFAST_TOKEN/);
  expect(fail).toMatchObject({ status: "error", output: expect.stringMatching(/exited with 3.*so far.*no disk/s) });
  expect(missing).toMatchObject({ status: "error", output: expect.stringMatching(/did not start.*ENOENT/) });
  expect(flood.output).toMatch(/^1\n2\n.*left out \d+ bytes.*\n100000\n$/s);
  expect(slow).toMatchObject({ status: "unknown", output: expect.stringContaining("limit of 0.1 seconds") });

  runner.command.child.kill("SIGTERM");
  expect(await runner.command).toMatchObject({ code: 0, stdout: expect.stringContaining("fail error") });
});

test("a command's own children end with a cancel, and with a runner that is killed", async () => {
  // The child holds a request open, so its end can be seen from here.
  const receiver = await holdfast.receiver(() => never);
  const command = ["sh", "-c", '"$@" & wait', "sh", ...node("fetch(process.argv[1])", receiver.url)];
  const runner = await startRunner(holdfast, { commands: { hang: { command } } });
  const agent = await holdfast.agent(trusting(runner.name, ["hang"]), calling(runner.name, ["hang"]));
  const ended = () => receiver.hits.map(({ aborted }) => aborted);

  const cancelled = await agent.start();
  await expect.poll(ended).toEqual([false]);
  await holdfast.cancel(cancelled);
  await expect.poll(ended).toEqual([true]);

  const orphaned = await agent.start();
  await expect.poll(ended).toEqual([true, false]);
  runner.command.child.kill("SIGKILL");
  await expect.poll(ended).toEqual([true, true]);
  expect((await holdfast.ended(orphaned)).tool_calls).toMatchObject([{ status: "unknown" }]);
});

test("a stdio MCP server keeps its state between calls, and is started again after a crash", async () => {
  const tally = { command: MCP_SERVER, tools: ["add", "refuse", "crash"] };
  const runner = await startRunner(holdfast, { mcp_servers: { tally } });
  const add = (amount) => ["tally_add", { amount }];

  expect(
    await callsOf(runner, add(2), add(3), add("x"), ["tally_refuse"], ["tally_unlisted"], ["tally_crash"], add(1)),
  ).toMatchObject([
    { status: "ok", output: "The total is 2." },
    { status: "ok", output: "The total is 5." },
    { status: "error", output: expect.stringMatching(/^invalid_tool_input/) },
    { status: "error", output: "tool_failed: Not today." },
    { status: "error", output: expect.stringMatching(/^unknown_tool/) },
    { status: "unknown" },
    { status: "ok", output: "The total is 1." },
  ]);
});

test("`check` starts nothing, and a server that cannot start stops the runner with its line", async () => {
  const cwd = scratch({ "runner.yaml": "name: box\nmcp_servers:\n  broken: {command: [touch, started]}\n" });

  const checked = await holdfast.cli(["runner", "check", "--json"], { cwd });
  expect(JSON.parse(checked.stdout)).toEqual({ name: "box", commands: [], mcp_servers: ["broken"] });
  expect(existsSync(join(cwd, "started"))).toBe(false);
  expect(await holdfast.cli(["runner"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("runner.yaml:3: Fix or remove the MCP server `broken`"),
  });
});
