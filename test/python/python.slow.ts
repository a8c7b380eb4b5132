import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { docExamples } from "../support/doc-examples.ts";
import { startHoldfast } from "../support/holdfast.ts";
import { calling } from "../support/replies.ts";
import { createVenv } from "./venv.ts";

const venv = await createVenv();
afterAll(venv.remove);
const holdfast = await startHoldfast();
const { token } = await holdfast.token(["run", "read"]);

const triage = await holdfast.agent({}, ({ input }) => {
  if (input.includes("3 left")) return "Three packets.";
  if (input.includes("any tea")) return calling("Stock", { product: "tea" });
  return input.includes("Classify") ? '{"topic": "billing", "urgent": true}' : "Two tickets.";
});

const [plain, typed, withTools, overMcp, generated] = docExamples("python.md", "python");
const env = { HOLDFAST_URL: holdfast.url, HOLDFAST_TOKEN: token };

/** Gives the lines that the code prints. */
async function python(code, { name } = triage) {
  const { stdout } = await venv.run("python", ["-c", code.replaceAll('"triage"', `"${name}"`)], env);
  return stdout.trim().split("\n");
}

test("the page names the versions that are installed", () => {
  const read = (path) => readFileSync(join(import.meta.dirname, path), "utf8");
  for (const [, name, version] of read("requirements.txt").matchAll(/(.+)==(.+)/g))
    expect(read("../../docs/python.md")).toMatch(new RegExp(`\`${name}\` .*\\| ${version} `));
});

test("the examples with openai answer, stream, parse and call a function", async () => {
  expect(await python([plain, "print()", typed, withTools].join("\n"))).toEqual([
    expect.stringMatching(/^Two tickets\. 0\.\d+$/),
    "Two tickets.",
    "topic='billing' urgent=True",
    "Three packets.",
  ]);
});

test("openai raises a cap's refusal with its code", async () => {
  const capped = await holdfast.agent({ budget: { daily_usd: 0.000001 } });
  await expect(python(plain, capped)).rejects.toMatchObject({
    stdout: "budget_exceeded\n",
    stderr: expect.stringContaining("Error code: 402"),
  });
});

test.each(["auto", "legacy"])("the example with mcp lists and calls an agent, in the mode %s", async (mode) => {
  expect(await python(overMcp.replace("http_client=http)", `$&, mode="${mode}"`))).toEqual([
    expect.stringContaining(triage.name),
    "False Two tickets.",
  ]);
});

test("a client is generated with no warning, starts a run, and reads text, bytes and errors", async () => {
  const [command] = docExamples("python.md", "sh");
  const { stdout, stderr } = await venv.run("sh", ["-c", `${command.trim()} --fail-on-warning`], env);
  expect(stdout + stderr).not.toMatch(/warning/i);
  expect(await python(generated)).toEqual([expect.stringMatching(/^succeeded Two tickets\. 0\.\d+$/)]);

  await triage.commit({ "wiki/a b.md": "Page" });
  const more = `
from holdfast_client.api.files import get_v1_agents_by_agent_export, get_v1_agents_by_agent_files_by_path
from holdfast_client.api.runs import get_v1_runs_by_id_events
print(get_v1_agents_by_agent_files_by_path.sync("triage", "wiki/a b.md", client=client).payload.read())
print(get_v1_agents_by_agent_export.sync("triage", client=client).payload.read(2))
print("run.ended" in get_v1_runs_by_id_events.sync(run.id, client=client))
print(get_v1_runs_by_id.sync("nothing", client=client).error.code)`;
  expect((await python(generated + more)).slice(1)).toEqual(["b'Page'", "b'PK'", "True", "not_found"]);
});
