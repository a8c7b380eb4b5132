import { expect, test } from "vitest";
import { startMcpServer } from "../../features/mcp/mcp-server.ts";
import { never, startHoldfast } from "../../support/holdfast.ts";
import { calling, statusesOf } from "./calling.ts";

test("a kill during a tool repeats it only if that is safe", async () => {
  const holdfast = await startHoldfast();
  async function hangsOnce(tool) {
    const { url, hits } = await holdfast.receiver((_, index) => (index === 0 ? never : {}));
    const agent = await holdfast.agent({ allow: ["act"], http_tools: { act: { url, ...tool } } }, calling(["act", {}]));
    const run = await agent.start();
    await expect.poll(() => hits).toHaveLength(1);
    return { run, hits };
  }
  const [payment, keyed, read] = await Promise.all([{}, { idempotent: true }, { risk: "read_only" }].map(hangsOnce));
  const server = await startMcpServer({ pay: () => never, look: () => "Paid." });
  const config = { permission_mode: "yolo", mcp_servers: { bank: { url: server.url } } };
  const mcpRun = await (await holdfast.agent(config, calling(["bank__pay", {}], ["bank__look", {}]))).start();
  await expect.poll(() => server.count("tools/call")).toBe(1);

  await holdfast.restart();
  const ended = await Promise.all([payment.run, keyed.run, read.run, mcpRun].map(holdfast.ended));
  expect(ended.map(statusesOf)).toEqual([["unknown"], ["ok"], ["ok"], ["unknown", "ok"]]);
  expect([payment.hits.length, read.hits.length, server.count("tools/call")]).toEqual([1, 2, 2]);
  const keys = keyed.hits.map(({ headers }) => headers["idempotency-key"]);
  expect(keys).toEqual([expect.any(String), keys[0]]);
});
