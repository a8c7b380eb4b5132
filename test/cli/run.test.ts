import { join } from "node:path";
import { expect, test } from "vitest";
import { gate, never, sequence, sharedHoldfast, turns } from "../support/holdfast.ts";
import { scratch } from "../support/scratch.ts";

const holdfast = await sharedHoldfast();
const { cli } = holdfast;
const READ = { text: "Let me look.", calls: [{ name: "read_file", input: { path: "wiki/a.md" } }] };

test("the answer streams to stdout while tools and the cost go to stderr", async () => {
  const rest = gate();
  const usage = { fresh: 1000, output: 100 };
  const reply = turns({ ...READ, usage }, { text: "Half, whole.", usage, stall: { until: rest.wait() } });
  const agent = await holdfast.agent({}, reply, { "wiki/a.md": "Page A" });

  const command = cli(["run", agent.name, "Go."]);
  await expect.poll(() => command.output.stdout).toContain("Let me look.");
  rest.open();
  const { code, stdout, stderr } = await command;

  expect({ code, stdout }).toEqual({ code: 0, stdout: "Let me look.\nHalf, whole.\n" });
  expect(stderr).toMatch(/^→ read_file .*wiki\/a\.md.*\n← read_file ok: .*Page A/);
  expect(stderr).toMatch(/\nsucceeded · 2,000 tokens in, 200 out · \$0\.003 · \S+\n$/);
});

test("discarded text does not reach a pipe, and --no-stream prints the answer alone", async () => {
  const cutThenWhole = () => sequence({ text: "Wrong start", cut: "text" }, "Right.");
  const [first, second] = [await holdfast.agent({}, cutThenWhole()), await holdfast.agent({}, cutThenWhole())];
  const [streamed, plain] = await Promise.all([
    cli(["run", first.name, "Go."]),
    cli(["run", second.name, "Go.", "--no-stream"]),
  ]);

  expect(streamed.stdout).toBe("Right.\n");
  expect(streamed.stderr).toContain("discarded a model call");
  expect(plain.stdout).toBe("Right.\n");
});

test("a pipe gets no draft of a validated answer, and no line break in a truncated one", async () => {
  const checked = await holdfast.agent({ output_schema: { type: "object" } }, sequence("Draft.", "{}"));
  const cut = await holdfast.agent({}, sequence({ text: "Hal", stop: "max_tokens" }, "ves."));
  expect((await cli(["run", checked.name, "Go."])).stdout).toBe("{}\n");
  expect((await cli(["run", cut.name, "Go.", "--max-output-tokens", "300"])).stdout).toBe("Halves.\n");
});

test("a model's control characters reach no terminal, and JSON keeps them as escapes", async () => {
  const text = "a\x1b]0;title\x07\x9b2J\rb";
  const agent = await holdfast.agent({}, text);
  const streamed = await cli(["run", agent.name, "Go."]);
  const json = await cli(["run", agent.name, "Go.", "--json"]);
  const shown = await cli(["runs", JSON.parse(json.stdout).id]);

  for (const { stdout } of [streamed, json, shown]) expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(shown.stdout).toContain("title");
  expect(JSON.parse(json.stdout).output).toBe(text);
});

test("standard input and the options reach the model, and a session continues", async () => {
  const agent = await holdfast.agent();
  await cli(["run", agent.name, "-", "-s", "chat"], { stdin: Buffer.from("\uFEFFGrüße", "utf16le") });
  await cli(["run", agent.name, "Again", "-s", "chat", "--model", "claude-sonnet-4-6", "--max-output-tokens", "300"]);

  expect(agent.calls[1]).toMatchObject({ model: "claude-sonnet-4-6", limit: 300 });
  expect(agent.calls[1].messages[0].text).toContain("Grüße");
});

test("the exit code follows the status, and --critical bypasses the agent's cap", async () => {
  const capped = await holdfast.agent({ budget: { daily_usd: 0 } });
  const failing = await holdfast.agent({}, { error: { status: 400, message: "No such luck" } });
  const silent = await holdfast.agent({}, { hold: never });

  expect(await cli(["run", capped.name, "Go."])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("budget_exceeded"),
  });
  expect(await cli(["run", capped.name, "Go.", "--critical"])).toMatchObject({ code: 0 });
  expect(await cli(["run", failing.name, "Go."])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No such luck"),
  });
  expect(await cli(["run", silent.name, "Go.", "--timeout", "0.1"])).toMatchObject({ code: 4 });
  expect(await cli(["run", "nobody", "Go."])).toMatchObject({ code: 1, stderr: expect.stringContaining("nobody") });
});

test("Ctrl-C cancels the run and aborts the provider request", async () => {
  const agent = await holdfast.agent({}, { hold: never });
  const command = cli(["run", agent.name, "Go."]);
  const call = await agent.called();
  command.child.kill("SIGINT");

  expect(await command).toMatchObject({ code: 130, stderr: expect.stringMatching(/cancelled · .*estimated/) });
  await call.ended;
  expect(call.state).toBe("hung_up");
});

test("a run can be listed, cancelled and shown with its children", async () => {
  const child = await holdfast.agent({}, { hold: never });
  const delegate = { calls: [{ name: "delegate", input: { agent: child.name, input: "Dig." } }] };
  const parent = await holdfast.agent({ delegates: [child.name] }, delegate);
  const { id } = await parent.start("Find\nit.");
  await child.called();

  expect((await cli(["cancel", id])).stdout).toBe(`Cancelled ${id}.\n`);
  const listed = async () => (await cli(["runs", "--agent", parent.name, "--status", "cancelled"])).stdout;
  await expect.poll(listed).toMatch(new RegExp(`${parent.name} +cancelled +api .* Find it\\.`));
  expect((await cli(["runs", id])).stdout).toMatch(new RegExp(`Children\\n.*\\n.* ${child.name} `));
});

test("helpers take lines or a JSON array, answer in order, and exit with 1 if one fails", async () => {
  const reply = ({ input }) => (input.includes("bad") ? { error: { status: 400 } } : `Saw ${/one|two/.exec(input)}`);
  const { name, cue } = await holdfast.agent({ helper_model: "claude-haiku-4-5" }, reply);
  const file = join(scratch({ "prompts.txt": `\uFEFF[one] ${cue}\r\n\r\ntwo ${cue}\r\n` }), "prompts.txt");
  expect(await cli(["helpers", name, file])).toMatchObject({ code: 0, stdout: "[1] Saw one\n[2] Saw two\n" });

  const mixed = await cli(["helpers", name], { stdin: JSON.stringify([`bad\n${cue}`, `two\n${cue}`]) });
  expect(mixed).toMatchObject({ code: 1, stdout: expect.stringMatching(/^\[1\] \(failed.*\n\[2\] Saw two\n$/) });
});
