import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseSafeUrl, resolveCredentials } from "../../src/cli/connect.ts";
import { lockState } from "../../src/cli/dev/locks.ts";
import { registerDev } from "../../src/cli/dev/running.ts";
import { saveLogin } from "../../src/cli/login-file.ts";
import { holdfastCommand } from "../support/command.ts";
import { sharedHoldfast } from "../support/holdfast.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const holdfast = await sharedHoldfast();
const LOGIN = { url: "https://holdfast.example/", token: "of-the-login" };

/** Simulates a user with no environment set, in a folder of a new home. `resolveCredentials` only reads files. */
function userIn(folder) {
  const home = scratch();
  vi.stubEnv("XDG_CONFIG_HOME", home);
  for (const name of ["URL", "TOKEN", "ADMIN_TOKEN"]) vi.stubEnv(`HOLDFAST_${name}`, undefined);
  vi.spyOn(process, "cwd").mockReturnValue(join(home, folder));
  vi.spyOn(process.stderr, "write").mockReturnValue(true);

  function dev(port, startedIn, keepsToken = true) {
    const state = scratch({ "admin-token": `of-${port}\n` });
    const stop = lockState(state);
    onTestFinished(stop);
    registerDev({ url: `http://127.0.0.1:${port}`, state, folder: join(home, startedIn), keepsToken });
    return stop;
  }
  return { home, dev };
}

test("a login is verified, readable only by its owner, used from any folder, and removed by logout", async () => {
  const env = { XDG_CONFIG_HOME: scratch() };
  const file = join(env.XDG_CONFIG_HOME, "holdfast/login.json");

  const wrong = await holdfastCommand(["login", holdfast.url], { env, stdin: "wrong" });
  expect([wrong.code, existsSync(file)]).toEqual([1, false]);

  const right = await holdfastCommand(["login", holdfast.url], { env, stdin: `\uFEFF${holdfast.adminToken}\r\n` });
  expect(right).toMatchObject({ code: 0, stdout: expect.not.stringContaining(holdfast.adminToken) });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await holdfastCommand(["budget"], { env, cwd: scratch() })).toMatchObject({ code: 0 });

  await holdfastCommand(["logout"], { env });
  expect(existsSync(file)).toBe(false);
});

test("the nearest running dev server takes precedence over the login, whatever its port and state", () => {
  const { dev } = userIn("work/agents/ada");
  saveLogin(LOGIN);
  dev(9001, "work/agents-too");
  const stops = [dev(9002, "work/agents"), dev(9003, "work")];

  expect(resolveCredentials()).toEqual({ url: "http://127.0.0.1:9002/", token: "of-9002" });
  stops[0]();
  expect(resolveCredentials()).toEqual({ url: "http://127.0.0.1:9003/", token: "of-9003" });
  stops[1]();
  expect(resolveCredentials()).toEqual(LOGIN);
});

test("two dev servers in one folder need HOLDFAST_URL, which then finds the token", () => {
  const { dev } = userIn("work");
  dev(9001, "work");
  dev(9002, "work", false);

  expect(resolveCredentials).toThrow(/HOLDFAST_URL to one of .*9001.*9002/);
  vi.stubEnv("HOLDFAST_URL", "http://127.0.0.1:9001");
  expect(resolveCredentials().token).toBe("of-9001");
  vi.stubEnv("HOLDFAST_URL", "http://127.0.0.1:9002").stubEnv("HOLDFAST_ADMIN_TOKEN", "given");
  expect(resolveCredentials().token).toBe("given");
});

test("a login's token is sent only to its own URL, and never over plain HTTP to another machine", () => {
  userIn("work");
  saveLogin(LOGIN);
  vi.stubEnv("HOLDFAST_URL", "https://other.example");

  expect(resolveCredentials).toThrow(/holdfast login https:\/\/other\.example/);
  expect(() => parseSafeUrl("http://holdfast.example", "It")).toThrow(/https:/);
});

test("a damaged login file is reported without quoting its contents", () => {
  writeFiles(userIn("work").home, { "holdfast/login.json": '{"token": precious}' });
  expect(resolveCredentials).toThrow(/^\S+login\.json is damaged\. Run `holdfast login`/);
});
