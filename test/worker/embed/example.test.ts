import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../../src/cli/dev/launch.ts";
import { ROOT } from "../../../src/cli/paths.ts";
import { dashboardRoutes } from "../../../src/worker/http/dashboard.ts";
import { sign } from "../../features/webhooks/sender.ts";
import { docExamples } from "../../support/doc-examples.ts";
import { exampleFile } from "../../support/example.ts";
import { createHandle } from "../../support/handle.ts";
import { scratch } from "../../support/scratch.ts";

const TOML = exampleFile("embedded/wrangler.toml");

test("the example's wrangler.toml has all of Holdfast's, and the manual shows the example as it is", () => {
  const ours = readFileSync(join(ROOT, "wrangler.toml"), "utf8");
  const named = TOML.replace("node_modules/holdfast/migrations", "migrations").replaceAll('"shop', '"holdfast');
  expect(named).toContain(ours.slice(ours.indexOf("[triggers]")));
  for (const line of ours.match(/^compatibility_.*/gm)) expect(TOML).toContain(line);

  expect(docExamples("embedding.md", "toml")).toEqual([TOML]);
  const sources = ["index", "orders", "card-numbers", "canned"].map((name) => exampleFile(`embedded/src/${name}.ts`));
  for (const shown of docExamples("embedding.md", "ts")) expect(sources.join("")).toContain(shown);
});

test("the example serves its own app, and Holdfast under a prefix", async () => {
  const dir = scratch({ "wrangler.toml": TOML.replaceAll("node_modules/holdfast", ROOT) });
  const adminToken = "a-token-for-the-example";
  const { url: origin, stop } = await launch({
    state: join(dir, "state"),
    config: join(dir, "wrangler.toml"),
    main: join(ROOT, "examples/embedded/src/index.ts"),
    variables: { HOLDFAST_ADMIN_TOKEN: adminToken, HOLDFAST_SECRET_KEY: "a key" },
    quiet: true,
  });
  onTestFinished(stop);
  const { http, commit, seen, ended } = createHandle({ url: `${origin}/holdfast`, adminToken });

  expect(await (await fetch(origin)).text()).toBe("The shop is open.");
  expect((await fetch(`${origin}/healthz`)).status).toBe(404);
  expect((await http.get("/openapi.json")).body.servers).toEqual([{ url: "/holdfast" }]);
  expect((await http.get("/nothing")).body.error.message).toContain(" /holdfast/openapi.json");
  for (const path of ["", "/", "/app"]) expect((await http.get(path)).headers.get("location")).toBe("/holdfast/app/");

  const pushed = await commit("clerk", { "agent.yaml": exampleFile("embedded/agents/clerk/agent.yaml") });
  expect(pushed.diagnostics).toEqual([]);
  const start = async (input) => (await http.post("/v1/agents/clerk/runs", { input, session: "ada", wait_s: 0 })).body;
  const run = await start("Refund A-1 to 4242 4242 4242 4242.");
  const { id } = await seen(run, "approval.requested");
  await http.post(`/v1/approvals/${id}`, { decision: "approve" });
  expect(await ended(run)).toMatchObject({ output: "Refunded $40.", cost_usd: 0.0006 });
  expect((await http.get(`/v1/runs/${run.id}/calls`)).text).toContain("Refund A-1 to [card].");
  expect((await ended(await start("How is A-1?"))).output).toBe('{"total_usd":40,"refunded":true}');
  expect((await ended(await start("How is A-2?"))).output).toContain("This customer has no order A-2.");

  await http.put("/v1/secrets/SHOP", { value: "a-shared-secret" });
  const webhooks = "webhooks: { orders: { scheme: github, secret: SHOP } }";
  await commit("clerk", { "agent.yaml": `${exampleFile("embedded/agents/clerk/agent.yaml")}${webhooks}` });
  const [{ path }] = (await http.get("/v1/agents/clerk/webhooks")).body.items;
  const { text, headers } = await sign("github", { about: "A-1" }, { keys: ["a-shared-secret"] });
  const delivered = await http.post(path, text, { headers, token: null });
  expect(await ended(delivered.body.run_id)).toMatchObject({ trigger: "webhook", status: "succeeded" });
});

test("under a prefix, the dashboard's page names its files there", async () => {
  const files = { "/index.html": '<script src="/app/assets/a.js"></script>', "/app/assets/a.js": 'go("/app/")' };
  const env = { platform: { adminToken: "set", assets: { fetch: ({ pathname }) => new Response(files[pathname]) } } };
  const app = new Hono();
  dashboardRoutes(app, "/a/b");
  const read = async (path) => (await app.request(path, {}, env)).text();

  expect(await read("/a/b/app/runs/1")).toBe('<script src="/a/b/app/assets/a.js"></script>');
  expect(await read("/a/b/app/assets/a.js")).toBe(files["/app/assets/a.js"]);
});
