import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { endpoints } from "../../src/contract/routes.ts";
import { MODELS, sequence, startHoldfast } from "../support/holdfast.ts";
import { calling, expensive, relaying } from "../support/replies.ts";

const holdfast = await startHoldfast();
const { http } = holdfast;

/** A route that learns its agent from an id checks the body first, so these need one that passes. */
const BODIES = {
  "POST /v1/approvals/{id}": { decision: "deny" },
  "POST /v1/runs/{id}/messages": { input: "Hello." },
  "POST /v1/runs/{id}/review": { decision: "accept" },
};

const SCOPES = ["read", "run", "write", "approve", "runner"];
const guarded = Object.entries(endpoints).filter(([, { scopes }]) => scopes !== "open");

/** Calls a route about that agent, with a body only where it is read before the owner of an id is known. */
function callRoute(as, route, agent) {
  const [method, path] = route.split(" ");
  return as.send(
    method,
    path
      .replace("{agent}", agent)
      .replace("{id}", `${agent}.1`)
      .replace(/\{\w+\}/g, "x"),
    BODIES[route],
  );
}

async function statusesOf(as, routes, agent = "other") {
  const answers = await Promise.all(routes.map(async ([route]) => [route, (await callRoute(as, route, agent)).status]));
  return Object.fromEntries(answers);
}
const allOf = (routes, status) => Object.fromEntries(routes.map(([route]) => [route, status]));

/** The files under the state folder that hold this text. */
const storedIn = (text) =>
  globSync("**", { cwd: holdfast.state, withFileTypes: true })
    .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
    .map(({ name }) => name);

describe("tokens", () => {
  test("a token is shown once, is not stored, and opens no route once it is revoked", async () => {
    const made = await holdfast.token(["admin"]);
    expect((await made.http.get("/v1/me")).body).toMatchObject({ id: made.id, scopes: ["admin"] });
    for (const path of ["/v1/tokens", "/v1/audit"]) expect((await http.get(path)).text).not.toContain(made.token);
    expect(storedIn(made.id)).not.toEqual([]);
    expect(storedIn(made.token)).toEqual([]);

    await http.delete(`/v1/tokens/${made.id}`);
    expect(await statusesOf(made.http, guarded)).toEqual(allOf(guarded, 401));
    expect((await http.get("/v1/agents", { token: null })).headers.get("www-authenticate")).toBe("Bearer");
  });

  test("`run` starts, follows and cancels runs, and reads neither files nor prompts; `read` changes nothing", async () => {
    const agent = await holdfast.agent();
    const as = (await holdfast.token(["run"])).http;
    const { body: run } = await as.post(`/v1/agents/${agent.name}/runs`, { input: "Go." });
    const replies = await Promise.all([
      as.get(`/v1/runs/${run.id}/events`),
      as.post(`/v1/runs/${run.id}/cancel`),
      as.get(`/v1/runs/${run.id}/calls`),
      as.get(`/v1/agents/${agent.name}/files/agent.yaml`),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 403, 403]);
    const withBodies = guarded.filter(([route, { scopes }]) => scopes.includes("read") && !route.startsWith("GET"));
    // It changes nothing, and is a POST because a folder's hashes do not fit in a URL.
    expect(withBodies.map(([route]) => route)).toEqual(["POST /v1/agents/{agent}/compare"]);
  });
});

describe("a confined token", () => {
  test("is refused on every route about another agent, its runs, or the whole fleet", async () => {
    const routes = guarded.filter(
      ([route, { fleetWide }]) => fleetWide || /\{agent\}|\/(runs|approvals)\/\{id\}/.test(route),
    );
    expect(await statusesOf((await holdfast.token(SCOPES, ["mine"])).http, routes)).toEqual(allOf(routes, 403));
  });

  test("sees only its own agents in lists and sums", async () => {
    const config = { budget: { daily_usd: 1, warn_at: [0.000001] } };
    const [mine, other] = await Promise.all([holdfast.agent(config), holdfast.agent(config)]);
    await Promise.all([mine.run(), other.run()]);
    const as = (await holdfast.token(["read"], [mine.name])).http;
    for (const path of ["/v1/agents", "/v1/runs", "/v1/costs?group_by=agent", "/v1/alerts"]) {
      await expect
        .poll(async () => (await http.get(path)).text)
        .toSatisfy((text) => text.includes(mine.name) && text.includes(other.name));
      expect((await as.get(path)).body.items.map((item) => item.agent ?? item.name)).toEqual([mine.name]);
    }
    expect((await as.get(`/v1/costs?agent=${other.name}`)).body).toMatchObject({
      total_usd: 0,
      month: { spent_usd: 0 },
    });
  });

  test("keeps the delegates that its agent has, and adds only its own", async () => {
    const agent = await holdfast.agent({ delegates: ["given"] });
    const as = (await holdfast.token(["write"], [agent.name, "own"])).http;
    const commit = (delegates) =>
      as.post(`/v1/agents/${agent.name}/commits`, {
        files: { "agent.yaml": `{model: ${MODELS.anthropic}, delegates: [${delegates}]}` },
      });
    expect((await commit("given, own")).status).toBe(201);
    expect(await commit("given, other")).toMatchObject({
      status: 403,
      text: expect.stringContaining("delegate other"),
    });
  });
});

describe("secrets", () => {
  const toolAt = (url) => ({
    look: { description: "Looks", url, risk: "read_only", headers: { "x-key": `\${secrets.DESK}` } },
  });

  test("a secret reaches its server, and is in no reply, log or file even if that server echoes it", async () => {
    const value = crypto.randomUUID();
    await http.put("/v1/secrets/DESK", { value });
    const desk = await holdfast.receiver(({ headers }) => ({ body: `You sent ${headers["x-key"]}` }));
    const agent = await holdfast.agent({ http_tools: toolAt(desk.url) }, relaying("look"));
    const run = await agent.run();

    expect(desk.hits[0].headers["x-key"]).toBe(value);
    expect(run.output).toContain("[secret DESK]");
    const paths = ["/v1/secrets", "/v1/audit", `/v1/runs/${run.id}/events`, `/v1/runs/${run.id}/calls`];
    for (const path of paths) expect((await http.get(path)).text).not.toContain(value);
    expect(holdfast.log()).not.toContain(value);
    expect(storedIn(value)).toEqual([]);
  });

  test("a provider's key is hidden in an error that quotes it", async () => {
    const reply = { error: { status: 400, message: `Bad key ${holdfast.model.key}` } };
    const { error } = await (await holdfast.agent({ model: MODELS["openai-chat"] }, reply)).run();
    expect(error.message).toContain("Bad key");
    expect(error.message).not.toContain(holdfast.model.key);
  });

  test("only an admin may add, change or restore an entry that names one", async () => {
    const desk = await holdfast.receiver();
    const agent = await holdfast.agent({ http_tools: toolAt(`${desk.url}/first`) });
    const [first] = await holdfast.list(`/v1/agents/${agent.name}/versions`);
    await agent.configure({ http_tools: toolAt(`${desk.url}/second`) });
    const yaml = await agent.file("agent.yaml");

    const as = (await holdfast.token(["write"])).http;
    const commit = (name, text) => as.post(`/v1/agents/${name}/commits`, { files: { "agent.yaml": text } });
    expect((await commit(agent.name, `${yaml}max_steps: 3\n`)).status).toBe(201);
    expect((await commit(agent.name, yaml.replace("second", "third"))).status).toBe(403);
    expect((await commit("copy", yaml)).status).toBe(403);
    expect((await as.post(`/v1/agents/${agent.name}/versions/${first.id}/restore`)).status).toBe(403);
  });
});

describe("the fleet's settings", () => {
  test.each([
    [{ budget: { dialy_usd: null } }, "daily_usd"],
    [{ budget: { daily_usd: "5" } }, "budget.daily_usd"],
    [{ budget: { daily_usd: -1 } }, "budget.daily_usd"],
    [{ timezone: "Paris" }, "Europe/Paris"],
    [{ prices: { model: { input: 1, output: 1 } } }, "PROVIDER/MODEL"],
  ])("%j is refused, and changes nothing", async (patch, cause) => {
    const before = (await http.get("/v1/settings")).body;
    expect(await http.patch("/v1/settings", { paused: true, ...patch })).toMatchObject({
      status: 400,
      text: expect.stringContaining(cause),
    });
    expect((await http.get("/v1/settings")).body).toEqual(before);
  });

  test("a new price applies from an agent's next call", async () => {
    const model = "compatible/repriced";
    const agent = await holdfast.agent({ model }, { text: "OK.", usage: { fresh: 100, output: 10 } });
    for (const [rate, cost] of [
      [1, 0.00011],
      [3, 0.00033],
    ]) {
      await holdfast.settings({ prices: { [model]: { input: rate, output: rate } } });
      expect((await agent.run()).cost_usd).toBe(cost);
    }
  });

  test("a new `deny` applies to a tool that a model call in flight asks for", async () => {
    const agent = await holdfast.agent();
    const tighten = async () => {
      await holdfast.settings({ deny: ["read_file"] });
      return calling("read_file", { path: "agent.yaml" });
    };
    agent.reply((call, index) => (index === 0 ? tighten() : sequence("Done.")(call, index)));
    expect((await agent.run()).tool_calls).toMatchObject([{ status: "denied" }]);
    await holdfast.settings({ deny: null });
  });

  test.each(["daily", "monthly"])(
    "the %s cap applies across agents, even for critical runs, until it is lifted",
    async (period) => {
      const config = { max_output_tokens: 1000, tools: [], max_concurrent_runs: 3 };
      const agents = await Promise.all([holdfast.agent(config, expensive), holdfast.agent(config, expensive)]);
      const account = async () => (await http.get("/v1/budget")).body[period];
      await holdfast.settings({ budget: { [`${period}_usd`]: (await account()).spent_usd + 0.012 } });
      const runs = await Promise.all(
        [...agents, ...agents, ...agents].map((agent) => agent.run("Go.", { critical: true })),
      );

      expect(agents[0].billUsd() + agents[1].billUsd()).toSatisfy((bill) => bill > 0.01 && bill <= 0.012);
      expect(runs.find(({ error }) => error).error.details.cap).toBe(`fleet_${period}`);
      await holdfast.settings({ budget: { [`${period}_usd`]: null } });
      expect(await account()).toMatchObject({ cap_usd: null, held_usd: 0 });
      expect((await agents[0].run()).status).toBe("succeeded");
    },
  );
});
