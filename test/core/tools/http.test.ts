import { expect, test } from "vitest";
import { gate, never, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling, like, outputsOf, resultsOfCalls, statusesOf } from "./calling.ts";

const holdfast = await sharedHoldfast();
const objectOf = (properties, more = {}) => ({ type: "object", properties, ...more });

/** An agent whose one tool, `act`, calls a receiver at `path`. */
async function actor(answer, { path = "/", ...tool } = {}) {
  const server = await holdfast.receiver(answer);
  const agent = await holdfast.agent({
    permission_mode: "yolo",
    http_tools: { act: { url: server.url + path, input_schema: { type: "object" }, ...tool } },
  });
  return { agent, hits: server.hits };
}

test("an input in the path stays one segment of it, and the rest is the body", async () => {
  const key = await holdfast.secret();
  const input_schema = objectOf({ id: { type: "string" }, text: {} });
  const { agent, hits } = await actor(
    {},
    { path: "/tickets/{id}/replies", input_schema, headers: { "x-key": key.ref } },
  );
  const heard = await resultsOfCalls(
    agent,
    ["act", { id: "a/b?é#", text: key.ref }],
    ["act", { id: ".." }],
    ["act", {}],
  );
  expect(heard).toEqual(['{"ok":true}', like(/^invalid_tool_input/), like(/^invalid_tool_input/)]);
  expect(hits).toMatchObject([
    { method: "POST", path: "/tickets/a%2Fb%3F%C3%A9%23/replies", text: JSON.stringify({ text: key.ref }) },
  ]);
  expect(hits[0].headers).toMatchObject({ "x-key": key.value, "user-agent": "Holdfast" });
});

test.each([
  [
    { method: "get", path: "/?team=ours" },
    { team: "theirs", q: "a&b", n: null },
    { query: { team: "ours", q: "a&b" }, text: "" },
  ],
  [
    { headers: { "Content-Type": "application/x-www-form-urlencoded" } },
    { to: ["+1", "é"] },
    { text: "to=%2B1&to=%C3%A9" },
  ],
  [{ method: "DELETE" }, {}, { method: "DELETE", text: "" }],
])("the tool %j sends %j as its server expects", async (tool, input, hit) => {
  const { agent, hits } = await actor({}, tool);
  await resultsOfCalls(agent, ["act", input]);
  expect(hits).toMatchObject([hit]);
});

test("a bound input has its declared type, is hidden from the model and cannot be overridden", async () => {
  const input_schema = objectOf({ ticket: { type: "integer" } }, { required: ["ticket"] });
  const { agent, hits } = await actor({}, { input_schema, bind: { ticket: "{{session}}" } });
  agent.reply(calling(["act", { ticket: 9, TICKET: 9 }]));
  await agent.run("Go.", { session: "17" });
  expect(JSON.stringify(agent.calls[0].tools.find(({ name }) => name === "act"))).not.toContain("ticket");
  expect(outputsOf(await agent.run())).toEqual([like(/has no value in this run/)]);
  expect(hits.map(({ body }) => body)).toEqual([{ ticket: 17 }]);
});

test("`expect` judges a reply, max_calls counts successes, and each call has its own key", async () => {
  const bodies = [{ ok: false }, "fine", '\uFEFF{"ok": true, "id": 1}'];
  const { agent, hits } = await actor((_, index) => ({ body: bodies[index] }), { expect: { ok: true }, max_calls: 1 });
  agent.reply(calling(...Array(4).fill(["act", {}])));
  expect(statusesOf(await agent.run())).toEqual(["error", "error", "ok", "denied"]);
  expect(new Set(hits.map(({ headers }) => headers["idempotency-key"])).size).toBe(3);
});

const seeOther = ({ path }) => (path === "/" ? { status: 303, headers: { location: "/receipt" } } : { status: 404 });

test.each([
  ["a refusal", { status: 422 }, {}, "error"],
  ["a server's error", { status: 500 }, {}, "unknown"],
  ["a gateway's timeout", { status: 504 }, {}, "unknown"],
  ["a gateway's timeout on an idempotent tool", { status: 504 }, { idempotent: true }, "unknown"],
  ["a gateway's timeout on a read", { status: 504 }, { risk: "read_only" }, "error"],
  ["a dropped connection", { drop: true }, {}, "unknown"],
  ["silence", () => never, { timeout_s: 0.1 }, "unknown"],
  ["silence on a read", () => never, { timeout_s: 0.1, risk: "read_only" }, "error"],
  ["a receipt that cannot be read", seeOther, {}, "unknown"],
  [
    "a move that would turn a POST into a GET",
    ({ path }) => (path === "/" ? { status: 301, headers: { location: "/new" } } : {}),
    {},
    "error",
  ],
  ["a secret that is not set", {}, { headers: { "x-key": "$".concat("{secrets.NEVER_SET}") } }, "error"],
])("after %s the model is told what is known", async (_, answer, tool, status) => {
  const { agent } = await actor(answer, tool);
  agent.reply(calling(["act", {}]));
  expect(await agent.run()).toMatchObject({ status: "succeeded", tool_calls: [{ status }] });
});

test("headers follow a redirect on their own origin only", async () => {
  const key = await holdfast.secret();
  const other = await holdfast.receiver();
  const { agent, hits } = await actor(
    ({ path, body, query }) => {
      if (path === "/") return { status: 307, headers: { location: `/here?key=${query.key}` } };
      return { status: 303, headers: { location: body.keepQuery ? `${other.url}/?key=${query.key}` : other.url } };
    },
    { path: `/?key=${key.ref}`, headers: { "x-key": key.ref } },
  );
  expect(await resultsOfCalls(agent, ["act", {}], ["act", { keepQuery: true }])).toEqual([
    '{"ok":true}',
    like(/would be sent a secret/),
  ]);
  expect(hits[1]).toMatchObject({ path: "/here", headers: { "x-key": key.value } });
  expect(other.hits).toHaveLength(1);
  expect(JSON.stringify(other.hits)).not.toMatch(new RegExp(`${key.value}|idempotency-key`));
});

test.each([307, 308])("a body does not follow a %i to another origin", async (status) => {
  const other = await holdfast.receiver();
  const { agent } = await actor({ status, headers: { location: other.url } });
  expect(await resultsOfCalls(agent, ["act", { text: "private" }])).toEqual([like(/^tool_failed.*another origin/)]);
  expect(other.hits).toEqual([]);
});

test("a reply is read in the charset that it names", async () => {
  const headers = { "content-type": "application/json;charset=ISO-8859-1" };
  const { agent } = await actor({ headers, body: Buffer.from('{"name":"Müller"}', "latin1") });
  expect(await resultsOfCalls(agent, ["act", {}])).toEqual(['{"name":"Müller"}']);
});

test("a tool without a schema takes no inputs", async () => {
  const { agent, hits } = await actor({}, { input_schema: undefined });
  expect(await resultsOfCalls(agent, ["act", { is_admin: true }])).toEqual([
    like(/^invalid_tool_input: is_admin: is not among/),
  ]);
  expect(hits).toEqual([]);
});

test("max_calls holds for the reads of one turn", async () => {
  const { agent, hits } = await actor({}, { risk: "read_only", max_calls: 2 });
  agent.reply(calling(...[1, 2, 3, 4].map((page) => ["act", { page }])));
  expect(statusesOf(await agent.run())).toEqual(["ok", "ok", "denied", "denied"]);
  expect(hits).toHaveLength(2);
});

test("a hook is shown an input's default, which the server is not sent", async () => {
  const { agent, hits } = await actor({}, { input_schema: objectOf({ env: { default: "prod" }, app: {} }) });
  const script = 'if (event.input.env === "prod" && event.input.app === "shop") return { action: "deny" }';
  await agent.configure({ hooks: [{ at: "before_tool", script }] });
  expect(await resultsOfCalls(agent, ["act", { app: "shop" }], ["act", { app: "blog" }])).toEqual([
    like(/^denied/),
    '{"ok":true}',
  ]);
  expect(hits.map(({ body }) => body)).toEqual([{ app: "blog" }]);
});

test("an echoed secret shows nowhere, even in a long output or once it has been replaced", async () => {
  const key = await holdfast.secret();
  const echo = gate();
  const answer = ({ headers }) => echo.wait().then(() => ({ body: `${headers["x-key"]} `.repeat(2000) }));
  const { agent } = await actor(answer, { headers: { "x-key": key.ref } });
  agent.reply(({ turn, results }) => {
    const path = /tool-output\/[^\]]+/.exec(results[0])?.[0];
    return [
      { calls: [{ name: "act", input: {} }] },
      { calls: [{ name: "read_file", input: { path, offset: 5 } }] },
      "Done.",
    ][turn];
  });
  const run = await agent.start();
  await echo.reached();
  await holdfast.http.put(`/v1/secrets/${key.name}`, { value: "a-new-value" });
  echo.open();
  expect(outputsOf(await holdfast.ended(run))).toEqual(Array(2).fill(expect.stringContaining(`[secret ${key.name}]`)));
  expect(JSON.stringify([await holdfast.events(run), agent.calls, holdfast.log()])).not.toContain(key.value);
});

test("ten megabytes of multibyte text can be read to their end, and the session continues", async () => {
  const body = `${"語🙂é ".repeat(1_000_000)}THE END`;
  const { agent } = await actor({ body });
  await agent.configure({ tools: ["read_file", "run_code"] });
  agent.reply(({ turn, results }) => {
    const path = /tool-output\/[^\]]+/.exec(results[0])?.[0];
    const reads = [
      { name: "read_file", input: { path, offset: 2000 } },
      { name: "run_code", input: { code: `files["${path}"].length`, files: [path] } },
    ];
    return [{ calls: [{ name: "act", input: {} }] }, { calls: reads }, "Done."][turn];
  });
  const [shown, lastPage, length] = outputsOf(await agent.run("Go.", { session: "big" }));
  expect(shown).toMatch(/^[語🙂é ]+\n\[\d+ characters are left out.*\n[語🙂é ]+THE END$/u);
  expect([lastPage, length]).toEqual([`${"語🙂é ".repeat(500)}THE END`, String(body.length)]);
  agent.reply("Still here.");
  expect(await agent.run("And now?", { session: "big" })).toMatchObject({ output: "Still here." });
});

test("wrong input and unknown tools run nothing, and the model is told what is wrong", async () => {
  const input_schema = objectOf({ amount: { type: "number" } }, { required: ["amount"], additionalProperties: false });
  const { agent, hits } = await actor({}, { input_schema });
  await agent.configure({ model: "openai/gpt-4o-mini" });
  const wrong = {
    "{}": /required properties amount/,
    '{"amount": "5"}': /amount: must be number/,
    '{"amount": 5, "to": 1}': /to: is not allowed/,
    '{"amount": 5': /not JSON/,
    "[5]": /not a JSON object/,
    '{"amount": 1234567890123456789}': /too large/,
    [`{"amount": ${"[".repeat(70)}${"]".repeat(70)}}`]: /nested/,
  };
  const calls = Object.keys(wrong).map((text) => ({ name: "act", arguments: text }));
  agent.reply(turns({ calls: [...calls, { name: "constructor", input: {} }] }, "Done."));
  expect(outputsOf(await agent.run())).toEqual([
    ...Object.values(wrong).map(({ source }) => like(new RegExp(`^invalid_tool_input.*${source}`))),
    like(/^unknown_tool.*The tools are: .*act/),
  ]);
  expect(hits).toEqual([]);
});

test("cancelling a run aborts its tool's request", async () => {
  const { agent, hits } = await actor(() => never);
  agent.reply(calling(["act", {}]));
  const run = await agent.start();
  await expect.poll(() => hits).toHaveLength(1);
  await holdfast.cancel(run);
  await expect.poll(() => hits[0].aborted).toBe(true);
  expect(await holdfast.ended(run)).toMatchObject({ status: "cancelled", tool_calls: [{ status: "unknown" }] });
});
