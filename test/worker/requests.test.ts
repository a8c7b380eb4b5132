import { expect, test } from "vitest";
import { Run } from "../../src/contract/runs.ts";
import { sharedHoldfast } from "../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;
const agent = await holdfast.agent();
const runs = `/v1/agents/${agent.name}/runs`;

const refusal = (status, cause) => ({ status, body: { error: { message: expect.stringContaining(cause) } } });

test.each([
  ["malformed JSON", '{"input": "Go."', 400, "not valid JSON"],
  ["bytes that are not UTF-8", Buffer.from('{"input": "\xE9"}', "latin1"), 400, "UTF-8"],
  ["no body", "", 400, "input"],
  ["a blank input", { input: " \n" }, 400, "blank"],
  ["a misspelt field", { input: "Go.", sesion: "s" }, 400, "session"],
  ["a wait past the limit", { input: "Go.", wait_s: 301 }, 400, "wait_s"],
  ["a tool that the agent lacks", { input: "Go.", tools: ["fly"] }, 400, "no tool fly"],
  ["a model with no provider", { input: "Go.", model: "llama" }, 400, "PROVIDER/llama"],
  ["deep nesting", `{"input": ${"[".repeat(5000)}${"]".repeat(5000)}}`, 400, "nested"],
  ["an input past 1 MiB", { input: "é".repeat(2 ** 19 + 1) }, 413, "1 MiB"],
  ["a body far past it", { input: "x".repeat(2 ** 22) }, 413, "MiB"],
])("a run with %s is refused, with the cause", async (_, body, status, cause) => {
  expect(await http.post(runs, body)).toMatchObject(refusal(status, cause));
  expect(agent.calls).toEqual([]);
});

test.each(
  [
    ["/v1/agents/nobody", 404, "no agent nobody"],
    ["/v1/agents/nobody/budget", 404, "no agent nobody"],
    ["/v1/agents/Capital", 400, "a-z"],
    ["/v1/runs/nonsense", 404, "id"],
    [`/v1/runs/${agent.name}.0/events`, 404, "no run"],
    ["/v1/runs?limit=501", 400, "limit"],
    ["/v1/runs?cursor=nonsense", 400, "cursor"],
    ["/v1/runs?staus=failed", 400, "status"],
    ["/v1/costs?from=yesterday", 400, "from"],
    ["/v1/nothing", 404, "/openapi.json"],
  ].map(([path, ...rest]) => [path.replace(agent.name, "AGENT"), path, ...rest]),
)("GET %s is refused, with the cause", async (_, path, status, cause) => {
  expect(await http.get(path)).toMatchObject(refusal(status, cause));
});

test("a body with a byte order mark, sent as curl's form, is read, and the reply is the contract's run", async () => {
  const { name } = await holdfast.agent();
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const { body } = await http.post(`/v1/agents/${name}/runs`, '\uFEFF{"input": "Go."}\r\n', { headers });
  expect(Run.parse(body)).toEqual(body);
});
