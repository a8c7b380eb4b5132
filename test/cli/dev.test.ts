import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { holdfastCommand } from "../support/command.ts";
import { createHttp } from "../support/http.ts";
import { isListening } from "../support/launcher.ts";
import { listen } from "../support/loopback.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

/** `holdfast dev` in a folder, once it has printed its banner. */
async function dev(cwd, { port = "0", flags = [], env = {} } = {}) {
  const command = holdfastCommand(["dev", "--port", port, ...flags], { cwd, env: { TMPDIR: cwd, ...env } });
  const failed = command.then(({ stderr }) => new Error(`It ended without a banner: ${stderr}`));
  while (!command.output.stdout.includes("holdfast --help")) {
    const next = await Promise.race([once(command.child.stdout, "data"), failed]);
    if (next instanceof Error) throw next;
  }
  const banner = command.output.stdout;
  return { command, banner, url: /URL +(\S+)/.exec(banner)[1] };
}

async function pasteCurl(banner, env = {}) {
  const [line] = /curl (.*\\\n)*.*/.exec(banner);
  return (await promisify(execFile)("sh", ["-c", line], { env: { PATH: process.env.PATH, ...env } })).stdout;
}

test("--watch pushes what is saved, outlives a mistake, and brings what the agent writes", async () => {
  const cwd = scratch({ "ada/agent.yaml": "model: claude-haiku-4-5\n" });
  const env = { HOLDFAST_ADMIN_TOKEN: "a-token-for-watching" };
  const { command, url } = await dev(cwd, { flags: ["--no-example", "--watch", "ada"], env });
  const http = createHttp({ url, token: env.HOLDFAST_ADMIN_TOKEN });
  await expect.poll(() => command.output.stderr).toContain("Pushed 1 file to ada");

  writeFiles(cwd, { "ada/agent.yaml": "modle: claude-haiku-4-5\n" });
  await expect.poll(() => command.output.stderr).toContain("ada/agent.yaml:1: error");
  writeFiles(cwd, { "ada/agent.yaml": "model: claude-haiku-4-5\ndescription: Saved\n" });
  await expect.poll(async () => (await http.get("/v1/agents/ada")).body.description).toBe("Saved");

  await http.post("/v1/agents/ada/commits", { files: { "wiki/new.md": "Learnt" } });
  await expect.poll(() => existsSync(join(cwd, "ada/wiki/new.md"))).toBe(true);
});

test("a newcomer gets an example that answers, and Ctrl-C leaves nothing running", async () => {
  const cwd = scratch();
  const { command, banner, url } = await dev(cwd);
  expect(banner).toContain("it calls no model and costs nothing");
  expect(await pasteCurl(banner)).toMatch(/text\.delta[\s\S]*"status":"succeeded"/);

  const hello = await holdfastCommand(["run", "hello", "What do you remember?"], { cwd });
  expect(hello).toMatchObject({ code: 0, stdout: expect.stringContaining("First visit") });
  for (const file of ["admin-token", "secret-key"])
    expect(statSync(join(cwd, ".holdfast", file)).mode & 0o777).toBe(0o600);

  command.child.kill("SIGINT");
  await command;
  await expect.poll(() => isListening(url)).toBe(false);
});

test("a state has one launcher at a time, and killing only that process frees the state and the port", async () => {
  const cwd = scratch();
  const first = await dev(cwd);
  const token = readFileSync(join(cwd, ".holdfast/admin-token"), "utf8").trim();
  const http = createHttp({ url: first.url, token });
  expect((await http.delete("/v1/agents/hello")).status).toBe(200);

  const second = await holdfastCommand(["dev", "--port", "0"], { cwd });
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`(process ${first.command.child.pid})`) });

  first.command.child.kill("SIGKILL");
  const third = await dev(cwd, { port: new URL(first.url).port });
  expect(third.banner).toContain(token);
  expect(JSON.parse(await pasteCurl(third.banner)).items).toEqual([]);
});

test("the environment wins over .dev.vars, and no secret from either is printed or kept", async () => {
  const cwd = scratch({
    ".dev.vars":
      "\uFEFFHOLDFAST_SECRET_KEY=key-of-the-file-0123456789abcdef\r\nHOLDFAST_ADMIN_TOKEN=token-of-the-file\r\n",
  });
  const env = { HOLDFAST_ADMIN_TOKEN: "token-of-the-environment" };
  const { banner, url } = await dev(cwd, { flags: ["--no-example"], env });

  expect(banner).not.toContain("-of-the-");
  expect(JSON.parse(await pasteCurl(banner, env)).items).toEqual([]);
  expect((await createHttp({ url, token: "token-of-the-file" }).get("/v1/agents")).status).toBe(401);
  expect(["admin-token", "secret-key"].filter((file) => existsSync(join(cwd, ".holdfast", file)))).toEqual([]);
});

test("a busy port is named, with the option that changes it", async () => {
  const taken = await listen(() => {});
  onTestFinished(taken.close);
  const { code, stderr } = await holdfastCommand(["dev", "--port", `${taken.port}`, "--no-example"], {
    cwd: scratch(),
  });

  expect(code).toBe(1);
  expect(stderr).toBe(
    `error: Port ${taken.port} is in use. Stop what is listening there, or choose another with --port.\n`,
  );
});
