// The tarball of `npm pack`.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { docx } from "../features/documents/files.ts";
import { docExamples } from "../support/doc-examples.ts";
import { isListening } from "../support/launcher.ts";
import { loadedModules } from "../support/loaded-modules.ts";
import { writeFiles } from "../support/scratch.ts";
import { BORROWS, useProject } from "./project.ts";

const project = useProject("tarball");
const { folder, succeed } = project;

test("the tutorial works as it is written, with nothing set", async () => {
  const [start, ...later] = docExamples("tutorial.md", "sh").map((block) => block.trim().split("\n"));
  const said = [];
  for (const line of start) said.push(await succeed(line));
  writeFiles(folder, { "brief/agent.yaml": docExamples("tutorial.md", "yaml")[0] });
  const lines = later.flat();
  const listAlerts = lines.pop();
  for (const line of lines) said.push(await succeed(line));

  expect(said.join("")).toMatch(/You said: Hello.*First visit.*\$0\.00[1-9].*skipped/s);
  // An alert follows its run's end by a moment, which is less than a person takes to type.
  await expect.poll(() => succeed(listAlerts)).toMatch(/budget\.exceeded/);
});

test("the dashboard is served built, and its notices are shipped", async () => {
  const page = await (await fetch(`${project.url}/app/`)).text();
  const script = await fetch(project.url + /src="([^"]+\.js)"/.exec(page)[1]);
  expect(script.headers.get("content-type")).toContain("javascript");

  const notices = readFileSync(join(folder, "node_modules/holdfast/dist/NOTICES.txt"), "utf8");
  for (const name of ["react", "@fontsource-variable/inter", "openai", "commander"])
    expect(notices).toContain(`\n${name} `);
  // The build needs no tool of the checkout's, nor the installed copy of a library that it has bundled.
  for (const name of BORROWS ? ["vite", "react"] : ["vite"])
    expect(() => createRequire(join(folder, "any.js")).resolve(name)).toThrow(/Cannot find/);
});

test("the SDK's three imports work, with the built Worker's Wasm and CommonJS, and deploy --dry-run builds", async () => {
  writeFiles(folder, {
    "try.js": `
      import { createClient } from "holdfast/client";
      import { ask, sequence } from "holdfast/compose";
      import { startHoldfast } from "holdfast/testing";
      const holdfast = await startHoldfast();
      const turns = [{ calls: [{ name: "run_code", input: { code: "6 * 7" } }] }, "It is {{result}}"];
      await holdfast.agent("sums", { config: { tools: ["run_code"] }, replies: [{ turns }] });
      const client = createClient(holdfast);
      console.log(await sequence(ask(client.agent("sums")), (text) => text + "!")("Go"));
      const body = { file: { name: "a.docx", base64: "${Buffer.from(docx("Tea")).toString("base64")}" } };
      console.log(await client.request("POST /v1/agents/{agent}/documents", { params: { agent: "sums" }, body }));
      await holdfast.stop();`,
  });
  const [sdk, plan] = await Promise.all([succeed("node try.js"), succeed("npx holdfast deploy --dry-run")]);

  expect(sdk).toMatch(/It is 42!.*a\.docx/s);
  expect(plan).toMatch(/holdfast-jobs, holdfast-dead-jobs.*Total Upload/s);
});

test("`--help` and `run` load no package beside the bundle", async () => {
  // The tutorial has given the example's model a price that its cap does not allow.
  writeFiles(folder, {
    "free/agent.yaml": "model: scripted/free",
    "free/scripted/free.yaml": "replies: [{ turns: [{ text: Hello. }] }]",
  });
  await succeed("npx holdfast push free");

  for (const line of ["--help", "run free Hi"]) {
    const modules = loadedModules();
    await succeed(`NODE_OPTIONS=${modules.env.NODE_OPTIONS} npx holdfast ${line}`);
    expect(modules.packages(), line).toEqual(["holdfast"]);
  }
});

test("stopping npx stops Holdfast", async () => {
  const { dev, url } = project;
  dev.kill("SIGTERM");
  await expect.poll(() => dev.stdout.readable).toBe(false);
  await expect.poll(() => isListening(url)).toBe(false);
});
