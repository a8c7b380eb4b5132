import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { FAR_OFF, scheduled } from "../schedules/schedule.ts";
import { hookedAgent } from "../webhooks/sender.ts";

const holdfast = await sharedHoldfast();

test.each([
  ["cron", async (config) => (await scheduled(holdfast, FAR_OFF, config)).fire()],
  [
    "webhook",
    async (config) => {
      const agent = await hookedAgent(holdfast, {}, config);
      await agent.post(await agent.sign());
    },
  ],
])("a %s run that a cap skips is reported as failed, since no caller sees it", async (trigger, fire) => {
  const ops = await holdfast.receiver();
  await fire({ budget: { daily_usd: 0 }, alerts: [{ url: ops.url, events: ["run.failed"] }] });
  await expect
    .poll(() => ops.hits)
    .toMatchObject([{ body: { data: { trigger, status: "skipped", code: "budget_exceeded" } } }]);
});
