import { join } from "node:path";
import { expect, test } from "vitest";
import { pushFolder } from "../../src/cli/push/push-folder.ts";
import { judgeOf, PASS, verdict } from "../features/review/judging.ts";
import { sequence, startHoldfast } from "../support/holdfast.ts";
import { button, PHONE, startBrowser, waitForText } from "./browser.ts";

const [holdfast, visit] = await Promise.all([startHoldfast(), startBrowser()]);
const open = (path, options = {}) => visit(`${holdfast.url}/app/${path}#token=${holdfast.adminToken}`, options);

test("a goal from the console shows its plan live, takes its approvals there, and ends in one answer", async () => {
  for (const agent of ["goals", "research", "systems", "operations"])
    await pushFolder({ client: holdfast.client, agent, dir: join(import.meta.dirname, "../../examples/goals", agent) });
  const page = await open("console");
  await page.getByRole("link", { name: "Goals" }).click();
  await page.getByLabel("Goal", { exact: true }).fill("Should our backups move to cheaper storage?");
  await page.getByLabel("Let me approve the plan").check();
  await button(page, "Start the goal").click();

  await waitForText(page, "A goal's plan waits for approval");
  await button(page, "Approve").click();
  await waitForText(page.getByRole("article", { name: "Sub-goal size" }), "1 answer rejected");
  await button(page.getByRole("article", { name: "Sub-goal file" }), "Approve").click();
  await waitForText(page.getByRole("region", { name: "Answer" }), "move the backups to cold storage");
});

test("on a phone, an escalated run shows its verdict and is sent back with a comment", async () => {
  const { review } = judgeOf(holdfast, sequence(verdict(null, "No <b>ticket</b> is named."), PASS), {
    max_revisions: 0,
  });
  const agent = await holdfast.agent({ review }, sequence("Refunded.", "Refunded ticket 17."));
  const page = await open(`runs/${(await agent.run()).id}`, { viewport: PHONE });
  await waitForText(page.getByRole("region", { name: "Review" }), "No <b>ticket</b> is named.");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);

  await button(page, "Send back").click();
  await page.getByLabel("Comment").fill("It was ticket 17.");
  await button(page, "Send it back").click();
  await waitForText(page.getByRole("region", { name: "Output" }), "Refunded ticket 17.");
  expect(agent.calls[1].input).toContain("It was ticket 17.");
});
