import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { refundAgent } from "../../core/tools/refund-agent.ts";
import { calling, runnerName } from "../../features/runners/support.ts";
import { docExamples, runExample } from "../../support/doc-examples.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();

test("the client and compose examples in the docs run as written", async () => {
  const shop = runnerName();
  const { runners } = parse(docExamples("sdk.md", "yaml")[0]);
  const agents = {
    writer: await holdfast.agent({}, "Hello."),
    triage: await holdfast.agent({}, '{"topic": "billing", "urgent": true}'),
    desk: (await refundAgent(holdfast)).agent,
    clerk: await holdfast.agent({ runners: { [shop]: runners.shop } }, calling(shop, ["stock", { product: "tea" }])),
    shop: { name: shop },
  };
  const code = docExamples("sdk.md", "ts")
    .filter((example) => !example.includes("holdfast/testing"))
    .join("\n")
    .replace(/"(writer|triage|desk|clerk|shop)"/g, (_, name) => JSON.stringify(agents[name].name));

  vi.stubEnv("HOLDFAST_URL", holdfast.url).stubEnv("HOLDFAST_TOKEN", holdfast.adminToken);
  const log = vi.spyOn(console, "log").mockReturnValue();
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  await runExample(code);

  const printed = log.mock.calls.map(([first]) => first);
  expect(write.mock.calls.flat().join("")).toBe("Hello.");
  expect(printed.slice(0, 5)).toEqual(["Hello.", "billing", "Done.", "Greet me formally.", "My name is Ana."]);
  expect(printed).toContain("agent.yaml");
  expect(printed.at(-1)).toEqual(["Hello.", "Hello."]);
  expect(agents.clerk.calls[1].results[0]).toContain('{"product":"tea","left":3}');
});
