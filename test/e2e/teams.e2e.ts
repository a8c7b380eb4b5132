import { expect, test } from "vitest";
import { makeTeam } from "../features/teams/support.ts";
import { never, startHoldfast } from "../support/holdfast.ts";
import { button, PHONE, startBrowser, waitForText } from "./browser.ts";

const [holdfast, visit] = await Promise.all([startHoldfast(), startBrowser()]);

test("on a phone, a post shows in the log and the graph, and its chain is cancelled", async () => {
  const agent = await holdfast.agent({}, { hold: never });
  const team = await makeTeam(holdfast, ["news"], [[agent, { listen: ["news"] }]]);
  const page = await visit(`${holdfast.url}/app/teams/${team.name}#token=${holdfast.adminToken}`, { viewport: PHONE });
  await button(page, "Post").click();
  await page.getByLabel("Message", { exact: true }).fill("The <b>lift</b> is fixed.");
  await button(page, "Send").click();
  await waitForText(page.getByRole("region", { name: "Messages" }), "The <b>lift</b> is fixed.");
  await waitForText(page.getByRole("img", { name: "The graph" }), "Working");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);

  await page.getByRole("link", { name: "View chain" }).click();
  await button(page, "Cancel the chain").click();
  await waitForText(page.getByRole("region", { name: "Members" }), "Idle");
});
