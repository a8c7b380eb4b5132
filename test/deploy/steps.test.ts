// The order and the guards of a deploy, with a function in wrangler's place. wrangler.slow.ts uses the real one.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CommandError } from "../../src/cli/command-error.ts";
import { connectTo } from "../../src/cli/deploy/check.ts";
import { fingerprintFolders } from "../../src/cli/deploy/receipt.ts";
import { deployWorker } from "../../src/cli/deploy/worker.ts";
import { readLogin, saveLogin } from "../../src/cli/login-file.ts";
import { scratch } from "../support/scratch.ts";
import { startCloudflare } from "./cloudflare.ts";

const KEY = "HOLDFAST_SECRET_KEY";
const TOKEN = "HOLDFAST_ADMIN_TOKEN";
const QUEUES = { producers: [{ queue: "jobs" }], consumers: [{ queue: "jobs" }, { queue: "dead-jobs" }] };
const PROJECT = { name: "hf", file: "wrangler.toml", config: { queues: QUEUES }, ledger: { database_name: "hf" } };

function emptyAccount(databaseId = "id-1", home = scratch()) {
  vi.stubEnv("XDG_CONFIG_HOME", home);
  for (const name of ["CI", KEY, TOKEN]) vi.stubEnv(name, undefined);
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const account = { home, databases: [], queues: [], secrets: undefined, version: 0, calls: [], failing: "" };
  const refuse = (message) => Promise.reject(new CommandError(message));

  const commands = {
    "secret list": () =>
      account.secrets
        ? JSON.stringify(Object.keys(account.secrets).map((name) => ({ name })))
        : refuse('Worker "hf" not found.'),
    "d1 list": () => JSON.stringify(account.databases),
    "d1 create": () => account.databases.push({ name: "hf", uuid: databaseId }) && `database_id = "${databaseId}"`,
    "d1 migrations": () => "",
    "queues info": ([, , name]) => (account.queues.includes(name) ? "" : refuse(`Queue "${name}" does not exist.`)),
    "queues create": ([, , name]) => account.queues.push(name) && "",
    "deployments status": () => JSON.stringify({ versions: [{ version_id: `v${account.version}` }] }),
    deploy([, flag, file], env) {
      const sent = flag === "--secrets-file" ? JSON.parse(readFileSync(file, "utf8")) : {};
      account.secrets = { ...account.secrets, ...sent };
      account.version++;
      if (account.failing === "triggers") return refuse("The triggers were refused.");
      writeFileSync(
        env.WRANGLER_OUTPUT_FILE_PATH,
        JSON.stringify({ type: "deploy", version_id: `v${account.version}` }),
      );
      return "";
    },
  };
  async function wrangler(args, { env }) {
    const name = args[0] === "deploy" ? "deploy" : args.slice(0, 2).join(" ");
    account.calls.push(args.join(" "));
    return name === account.failing ? refuse("No answer.") : commands[name](args, env);
  }

  return Object.assign(account, {
    deploy: (fingerprint = "a") => deployWorker({ project: PROJECT, wrangler, scratch: scratch() }, fingerprint),
    said: () => stderr.mock.calls.join(""),
  });
}

test("the ledger is migrated before the code goes up, and no secret is on a command line", async () => {
  const account = emptyAccount();
  await account.deploy();

  expect(account.calls.slice(-2)).toEqual([expect.stringMatching(/^d1 migrations/), expect.stringMatching(/^deploy/)]);
  expect(account.queues).toEqual(["dead-jobs"]);
  expect(Object.keys(account.secrets)).toEqual([TOKEN, KEY]);
  for (const value of Object.values(account.secrets)) expect(account.calls + account.said()).not.toContain(value);
});

test("the Worker is uploaded again only if it, or what is live, has changed", async () => {
  const account = emptyAccount();
  await account.deploy("a");

  expect((await account.deploy("a")).uploaded).toBe(false);
  expect((await account.deploy("b")).uploaded).toBe(true);
  account.version++;
  expect((await account.deploy("b")).uploaded).toBe(true);
});

test.for([
  "secret list",
  "d1 list",
  "d1 create",
  "queues info",
  "queues create",
  "d1 migrations",
  "deploy",
  "triggers",
])("a deploy that breaks off at %s is finished by the next, and the key that is live is on disk", async (step) => {
  const account = emptyAccount();
  account.failing = step;
  await expect(account.deploy()).rejects.toThrow();
  account.failing = "";

  const { uploaded, folder } = await account.deploy();
  expect([uploaded, account.databases.length, account.queues.length]).toEqual([true, 1, 1]);
  expect(readFileSync(join(folder, "secret-key"), "utf8").trim()).toBe(account.secrets[KEY]);
});

test("a secret that is set is never replaced: not from another machine, nor by the environment", async () => {
  const account = emptyAccount();
  await account.deploy();
  const { secrets } = account;
  vi.stubEnv("XDG_CONFIG_HOME", scratch()).stubEnv(KEY, "another");

  expect(await account.deploy("b")).toMatchObject({ uploaded: true });
  expect(account.secrets).toEqual(secrets);
});

test("a deleted Worker gets its key back, or a warning if that is gone; another account gets its own", async () => {
  const account = emptyAccount();
  const { folder, secrets } = await account.deploy();
  account.secrets = undefined;
  expect((await account.deploy()).secrets).toEqual(secrets);
  expect((await emptyAccount("id-2", account.home).deploy()).secrets[KEY]).not.toBe(secrets[KEY]);
  expect(account.said()).not.toContain("warning");

  account.secrets = undefined;
  rmSync(folder, { recursive: true });
  await account.deploy();
  expect(account.said()).toContain("warning: The ledger exists");
});

test("in CI a secret must be given, since one that is made there would be lost", async () => {
  const account = emptyAccount();
  vi.stubEnv("CI", "true").stubEnv(TOKEN, "token");
  await expect(account.deploy()).rejects.toThrow(/Set HOLDFAST_SECRET_KEY in/);
  expect(account.databases).toEqual([]);

  vi.stubEnv(KEY, "key");
  await account.deploy();
  expect(account.secrets).toEqual({ [TOKEN]: "token", [KEY]: "key" });
});

test("a deployment becomes the login, unless there is one for another", async () => {
  const worker = await emptyAccount().deploy();
  const { account, workerUrl } = await startCloudflare();
  account.worker = worker;

  await connectTo(workerUrl, worker);
  expect(readLogin()).toEqual({ url: workerUrl, token: worker.secrets[TOKEN] });

  const other = { url: "https://other.example/", token: "other" };
  saveLogin(other);
  await connectTo(workerUrl, { ...worker, secrets: {} });
  expect(readLogin()).toEqual(other);
});

test("a fingerprint follows code and settings, and not what wrangler writes beside them", () => {
  const of = (files, settings) => fingerprintFolders([scratch({ "a.js": "1", ...files })], settings);
  const others = [of({ "README.md": "now", "a.js.map": "{}" }), of({ "a.js": "2" }), of({ "b/c.js": "" }), of({}, 1)];
  expect(others.map((other) => other === of())).toEqual([true, false, false, false]);
});
