import { expect, test } from "vitest";
import { MODELS, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { client } = holdfast;

test("files with awkward names are listed across pages and read back", async () => {
  const paths = ["wiki/100% sure?.md", "wiki/a b/#1 & 2+3.md", "wiki/a%2Fb.md", "wiki/笔记.md"];
  const agent = await holdfast.agent({}, "OK.", Object.fromEntries(paths.map((path) => [path, path])));
  const query = { prefix: "wiki/", limit: 3 };
  const files = await Array.fromAsync(
    client.items("GET /v1/agents/{agent}/files", { params: { agent: agent.name }, query }),
  );

  expect(files.map(({ path }) => path)).toEqual(paths);
  expect(await Promise.all(paths.map(agent.file))).toEqual(paths);
});

test.each(Object.values(MODELS))(
  "the events of a run on %s add up to its answer and end with the run",
  async (model) => {
    const agent = await holdfast.agent({ model }, "Grüße 👋");
    const run = await agent.start();
    const events = await Array.fromAsync(client.events(run.id));

    expect(events.map(({ event, data }) => (event === "text.delta" ? data.text : "")).join("")).toBe("Grüße 👋");
    expect(events.at(-1)).toMatchObject({ event: "run.ended", data: { id: run.id, cost_usd: agent.billUsd() } });
  },
);

test("the Worker's error responses arrive as typed errors", async () => {
  const { client: reader } = await holdfast.token(["read"]);
  await expect(reader.request("GET /v1/tokens")).rejects.toMatchObject({
    name: "ApiError",
    status: 403,
    code: "forbidden",
  });
  await expect(client.events("no-such-run").next()).rejects.toMatchObject({ status: 404, code: "not_found" });
});
