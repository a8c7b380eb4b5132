// The tarball of `npm pack`, installed outside the checkout and used with the Node that npm itself runs on.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../src/cli/paths.ts";
import { docx } from "../documents/files.ts";
import { docExamples } from "../support/doc-examples.ts";
import { CLEAN_ENV, isListening } from "../support/launcher.ts";
import { writeFiles } from "../support/scratch.ts";
import { installedPackages } from "./installed.ts";

const run = promisify(execFile);
const home = mkdtempSync(join(tmpdir(), "holdfast-install-"));
const project = join(home, "project");
/** Without the folders that npm put first, so `node` is the machine's. */
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
const env = { ...CLEAN_ENV, PATH, HOME: home, XDG_CONFIG_HOME: home, npm_config_offline: "true" };

const shell = (line) =>
  run("sh", ["-c", line], { cwd: project, env }).then(
    (output) => ({ code: 0, ...output }),
    (failure) => failure,
  );

/** npx takes a second to start, so only `dev` goes through it. */
async function succeed(line) {
  const { code, stdout, stderr } = await shell(line.replace("npx holdfast", "node_modules/.bin/holdfast"));
  expect(code, `${line}\n${stdout}${stderr}`).toBe(Number(/# exits with (\d+)/.exec(line)?.[1] ?? 0));
  return stdout + stderr;
}

/**
 * Unpacking workerd, Node and wrangler again would double this file's time. So the checkout lends what the package
 * declares, and nothing else, to the folder above the project, where Node finds it too.
 */
async function lendDependencies() {
  const folders = [...installedPackages().keys()].filter(
    (folder) => folder.lastIndexOf("node_modules") === 0 && existsSync(join(ROOT, folder)),
  );
  for (const [parent, group] of Map.groupBy(folders, (folder) => join(home, dirname(folder)))) {
    mkdirSync(parent, { recursive: true });
    const copy = (flags) => run("cp", [flags, ...group, parent], { cwd: ROOT });
    await copy("-Rl").catch(() => copy("-Rf"));
  }
}

async function installTarballAlone() {
  const { version, bin } = manifest;
  const resolved = `file:../holdfast-${version}.tgz`;
  const root = { type: "module", dependencies: { holdfast: resolved } };
  const packages = { "": root, "node_modules/holdfast": { version, resolved, bin } };
  writeFiles(project, {
    "package.json": JSON.stringify(root),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
  });
  await succeed("npm ci");
}

let dev: ReturnType<typeof spawn>;
let url: string;

beforeAll(async () => {
  await Promise.all([run("npm", ["pack", "--pack-destination", home], { cwd: ROOT, env }), lendDependencies()]);
  await installTarballAlone();

  const args = ["holdfast", "dev", "--port", "0", "--state", "../state", "--json"];
  dev = spawn("npx", args, { cwd: project, env, detached: true });
  const complaints = text(dev.stderr);
  const [line] = await Promise.race([once(createInterface(dev.stdout), "line"), complaints.then((all) => [all])]);
  expect(line).toMatch(/^{"url"/);
  url = JSON.parse(line).url;
}, 240_000);

afterAll(() => {
  // Its output stays open as long as any process of its group lives.
  if (dev?.stdout.readable) process.kill(-dev.pid, "SIGKILL");
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
});

test("the tutorial works as it is written, with nothing set", async () => {
  const [start, ...later] = docExamples("tutorial.md", "sh").map((block) => block.trim().split("\n"));
  const said = [];
  for (const line of start) said.push(await succeed(line));
  writeFiles(project, { "brief/agent.yaml": docExamples("tutorial.md", "yaml")[0] });
  for (const line of later.flat()) said.push(await succeed(line));

  expect(said.join("")).toMatch(/You said: Hello.*First visit.*\$0\.00[1-9].*skipped.*budget\.exceeded/s);
});

test("the dashboard is served built, and its notices are shipped", async () => {
  const page = await (await fetch(`${url}/app/`)).text();
  const script = await fetch(url + /src="([^"]+\.js)"/.exec(page)[1]);
  expect(script.headers.get("content-type")).toContain("javascript");

  const notices = readFileSync(join(project, "node_modules/holdfast/dist/NOTICES.txt"), "utf8");
  for (const name of ["react", "@fontsource-variable/inter", "openai", "commander"])
    expect(notices).toContain(`\n${name} `);
  expect(existsSync(join(home, "node_modules/react"))).toBe(false);
});

test("the SDK's three imports work, with the built Worker's Wasm and CommonJS, and deploy --dry-run builds", async () => {
  writeFiles(project, {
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

test("stopping npx stops Holdfast", async () => {
  dev.kill("SIGTERM");
  await expect.poll(() => dev.stdout.readable).toBe(false);
  await expect.poll(() => isListening(url)).toBe(false);
});
