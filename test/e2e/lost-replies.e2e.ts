import { expect, test } from "vitest";
import { makeTeam } from "../features/teams/support.ts";
import { gate, startHoldfast } from "../support/holdfast.ts";
import { button, startBrowser, waitForText } from "./browser.ts";

const [holdfast, visit] = await Promise.all([startHoldfast(), startBrowser()]);
const open = (path) => visit(`${holdfast.url}/app/${path}#token=${holdfast.adminToken}`);

/** Presses a button whose POST is carried out, but whose reply never reaches the page. */
async function pressAndLoseReply(page, name) {
  await page.route("**/v1/**", async (route) => {
    if (route.request().method() !== "POST") return route.fallback();
    await route.fetch();
    await route.abort();
  });
  await button(page, name).click();
  await waitForText(page, "No response from");
  await page.unrouteAll();
}

test("a Console message that is sent again after a lost reply runs once, and so does one that steers", async () => {
  const held = gate();
  const agent = await holdfast.agent({}, () => held.wait().then(() => "Noted."));
  const page = await open(`console?agent=${agent.name}`);
  await page.getByLabel("Message").fill("Order spoons.");
  await pressAndLoseReply(page, "Send");
  await button(page, "Send").click();
  await button(page, "Stop").waitFor();

  await page.getByLabel("Message").fill("Forks too.");
  await pressAndLoseReply(page, "Steer");
  held.open();
  await button(page, "Stop").waitFor({ state: "detached" });
  await button(page, "Steer").click();
  await expect.poll(() => page.getByLabel("Message").inputValue()).toBe("");

  const sessions = await holdfast.list(`/v1/agents/${agent.name}/sessions`);
  const { runs } = (await holdfast.http.get(`/v1/agents/${agent.name}/sessions/${sessions[0].name}`)).body;
  expect([sessions.length, runs.length]).toEqual([1, 1]);
  expect((await holdfast.read(runs[0])).steering).toMatchObject([{ input: "Forks too." }]);
});

test("a team post is logged once after a lost reply, and again if it is posted a second time", async () => {
  const team = await makeTeam(holdfast, ["news"], [[await holdfast.agent(), { listen: ["news"] }]]);
  const page = await open(`teams/${team.name}`);
  for (const expected of [1, 2]) {
    await button(page, "Post").click();
    await page.getByLabel("Message", { exact: true }).fill("The lift works.");
    await pressAndLoseReply(page, "Send");
    await button(page, "Send").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await holdfast.list(`/v1/teams/${team.name}/channels/news/messages`)).toHaveLength(expected);
  }
});
