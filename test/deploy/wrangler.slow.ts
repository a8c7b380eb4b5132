import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holdfastCommand } from "../support/command.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { startCloudflare } from "./cloudflare.ts";

test("the real wrangler makes and deploys everything in an empty account, and a second run changes nothing", async () => {
  const cloudflare = await startCloudflare();
  const { account, writes, workerUrl } = cloudflare;
  const home = scratch();
  const env = { ...cloudflare.env, HOME: home, XDG_CONFIG_HOME: home };
  async function deploy() {
    const args = ["deploy", "--name", "stage", "--pages", "--url", workerUrl, "--json"];
    const { code, stdout, stderr } = await holdfastCommand(args, { env, cwd: home });
    expect(code, stdout + stderr).toBe(0);
    for (const secret of Object.values(account.worker.secrets)) expect(stdout + stderr).not.toContain(secret);
    return JSON.parse(stdout);
  }

  const first = await deploy();
  expect(first).toMatchObject({ uploaded: true, doctor: { status: "pass" } });
  expect(account).toMatchObject({
    databases: [{ name: "stage" }],
    buckets: [{ name: "stage" }],
    queues: [
      { queue_name: "stage-dead-jobs", consumers: [{ script: "stage" }] },
      { queue_name: "stage-jobs", consumers: [{ script: "stage", dead_letter_queue: "stage-dead-jobs" }] },
    ],
    worker: {
      crons: [{ cron: "* * * * *" }],
      modules: expect.arrayContaining([expect.stringMatching(/\.wasm$/), expect.stringMatching(/^chunk-/)]),
    },
    pages: [{ name: "stage-dashboard", files: expect.arrayContaining(["/index.html"]) }],
    allowedOrigins: ["https://stage-dashboard-x1.pages.dev"],
  });
  expect(account.worker.tablesAtUpload[0]).toBeGreaterThan(5);

  const kept = (name) => readFileSync(join(first.folder, name), "utf8").trim();
  expect(account.worker.secrets).toEqual({
    HOLDFAST_ADMIN_TOKEN: kept("admin-token"),
    HOLDFAST_SECRET_KEY: kept("secret-key"),
  });
  expect(statSync(join(first.folder, "secret-key")).mode & 0o777).toBe(0o600);
  expect(readdirSync(first.folder)).not.toContain("upload.json");
  expect(JSON.parse(readFileSync(join(home, "holdfast/login.json"), "utf8")).token).toBe(kept("admin-token"));

  expect(JSON.parse(kept("worker.json")).url).toBe("https://stage.example.workers.dev");

  writes.length = 0;
  expect(await deploy()).toMatchObject({ uploaded: false, secrets_set: [], pages: { uploaded: false } });
  // Wrangler reads the table of migrations with a POST.
  expect(writes.filter((line) => !line.endsWith("/query"))).toEqual([]);
});

test("a Worker of one's own is deployed from its file, and an update leaves its secrets alone", async () => {
  const cloudflare = await startCloudflare();
  const { account, writes, workerUrl } = cloudflare;
  const config = `name = "shop"
    main = "main.js"
    compatibility_date = "2026-12-01"
    d1_databases = [{ binding = "LEDGER", database_name = "books", migrations_dir = "sql" }]`;
  const saying = (word) => ({ "shop/main.js": `export default { fetch: () => new Response("${word}") };` });
  const cwd = scratch({ "shop/wrangler.toml": config, "shop/sql/0000.sql": "CREATE TABLE t (n);", ...saying("one") });
  const env = { ...cloudflare.env, HOME: cwd, XDG_CONFIG_HOME: cwd };
  const deploy = () => holdfastCommand(["deploy", "--config", "shop/wrangler.toml", "--url", workerUrl], { env, cwd });

  cloudflare.refusing = /secrets$/;
  expect(await deploy()).toMatchObject({ code: 1, stderr: expect.stringContaining("Unauthorized") });
  expect(writes).toEqual([]);

  cloudflare.refusing = undefined;
  expect(await deploy()).toMatchObject({ code: 0, stdout: expect.stringContaining("shop is deployed") });
  const { secrets, version } = account.worker;
  expect(await deploy()).toMatchObject({ code: 0, stdout: expect.stringContaining("shop is up to date") });

  writeFiles(cwd, saying("two"));
  expect(await deploy()).toMatchObject({ code: 0, stdout: expect.stringContaining("shop is deployed") });
  expect(account.worker.version).not.toBe(version);
  expect(account.worker.secrets).toEqual(secrets);
  expect(account.worker.bindings.map(({ name }) => name)).toEqual(["LEDGER"]);
  expect(readFileSync(join(cwd, "shop/wrangler.toml"), "utf8")).toBe(config);
});
