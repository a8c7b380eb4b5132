import * as fc from "fast-check";
import { expect, test } from "vitest";
import { endpoints } from "../../src/contract/routes.ts";
import { startHoldfast, turns } from "../support/holdfast.ts";
import { desk, pending, refund } from "../tools/desk.ts";

// An instance of its own, since a walk with the admin token pauses the fleet and deletes what it finds.
const holdfast = await startHoldfast();
const document = (await holdfast.http.get("/openapi.json")).body;
const routes = Object.entries(document.paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([verb, operation]) => {
    const name = `${verb.toUpperCase()} ${path}`;
    return { name, method: verb.toUpperCase(), path, operation, ...endpoints[name] };
  }),
);
const guarded = routes.filter(({ scopes }) => scopes !== "open");

const PRIVATE = "marzipan";
const SCOPES = ["read", "run", "write", "approve", "runner"];

/** An agent with something private in each of its parts, and a way to aim any route at it. */
async function furnishedAgent() {
  const { agent } = await desk(holdfast, {
    description: PRIVATE,
    schedules: { nightly: { cron: "0 3 1 1 *", input: PRIVATE } },
    reply: turns(refund(10, { note: PRIVATE }), "Done."),
  });
  const base = `/v1/agents/${agent.name}`;
  await agent.commit({ "wiki/page.md": PRIVATE });
  const run = await agent.run(PRIVATE, { session: "chat" });
  const ids = {
    runs: run.id,
    goals: run.id,
    approvals: (await pending(holdfast, run)).id,
    versions: (await holdfast.http.get(`${base}/versions`)).body.items[0].id,
    alerts: (await holdfast.http.get(`/v1/alerts?agent=${agent.name}`)).body.items[0]?.id,
  };
  const named = { agent: agent.name, session: "chat", name: "nightly", path: "wiki/page.md", position: "0" };
  const aim = (path) =>
    path.replace(/([\w-]+)\/\{(\w+)\}/g, (_, kind, param) => {
      return `${kind}/${named[param] ?? ids[kind] ?? (param === "id" ? `${agent.name}.1` : "some")}`;
    });
  return { agent, run, aim };
}

function send({ method }, url, body, token?) {
  return holdfast.http.send(method, url, method === "GET" ? undefined : body, { token });
}

/** The routes whose reply is not as `isRight` wants it. */
async function exceptions(list, request, isRight) {
  const wrong = [];
  for (const route of list) {
    const reply = await request(route);
    if (!isRight(reply, route)) wrong.push(`${route.name}: ${reply.status} ${reply.text.slice(0, 200)}`);
  }
  return wrong;
}

test("another agent's token reads and changes nothing, on any route", async () => {
  const { agent, run, aim } = await furnishedAgent();
  const { token } = await holdfast.token(SCOPES, [(await holdfast.agent()).name]);
  const bodies = { "POST /v1/approvals/{id}": { decision: "approve" }, "POST /v1/runs/{id}/messages": { input: "Hi" } };
  const stranger = (route) => send(route, aim(route.path), bodies[route.name] ?? {}, token);
  const keepsOut = ({ status, text }, { path }) =>
    status < 500 && !text.includes(PRIVATE) && (path.includes("{") ? status >= 400 : !text.includes(agent.name));
  expect(await exceptions(guarded, stranger, keepsOut)).toEqual([]);
  expect(await holdfast.read(run)).toMatchObject({ status: "waiting" });
});

test("no body, query or path parameter gets a 500", async () => {
  const { aim } = await furnishedAgent();
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("", "\0", "\ud800", "__proto__", "' OR 1=1 --", "%", "../..", "9".repeat(400), -1, 1e308),
  );
  const filled = (names) =>
    fc.record(Object.fromEntries(names.map((name) => [name, odd])), { requiredKeys: [], noNullPrototype: true });
  const escaped = (value) =>
    encodeURIComponent((typeof value === "string" ? value : JSON.stringify(value)).toWellFormed());

  const faults = [];
  const deletionsLast = routes.toSorted((a, b) => Number(a.method === "DELETE") - Number(b.method === "DELETE"));
  for (const [seed, route] of deletionsLast.entries()) {
    const { parameters = [], requestBody } = route.operation;
    const fields = Object.keys(requestBody?.content["application/json"]?.schema.properties ?? {});
    const queries = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
    const parts = fc.record({ body: filled(fields), query: filled(queries), last: odd });

    for (const [index, { body, query, last }] of (await fc.sample(parts, { seed, numRuns: 4 })).entries()) {
      const path = index === 0 ? route.path.replace(/\{\w+\}(?!.*\{)/, () => `x${escaped(last)}`) : route.path;
      const search = Object.entries(query).map(([name, value]) => `${name}=${escaped(value)}`);
      const url = `${aim(path)}?${search.join("&")}`;
      // These would wait for a run that waits for a person.
      if (index > 0 && (route.path.endsWith("{id}/events") || "wait_s" in query)) continue;
      const { status, text } = await send(route, url, JSON.stringify(body));
      if (status >= 500) faults.push(`${route.method} ${url} ${JSON.stringify(body)}: ${text}`);
    }
  }
  expect(faults).toEqual([]);
});
