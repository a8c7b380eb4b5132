import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { gate, never, startHoldfast, turns } from "../support/holdfast.ts";
import { button, go, PHONE, startBrowser, waitForText } from "./browser.ts";

const [holdfast, visit] = await Promise.all([startHoldfast(), startBrowser()]);
const open = (path, options = {}) => visit(`${holdfast.url}/app/${path}#token=${holdfast.adminToken}`, options);

/** An agent whose only tool needs approval, and the server behind that tool. */
async function agentNeedingApproval(input = { text: "We will refund you." }) {
  const toolServer = await holdfast.receiver({ body: "Posted." });
  const input_schema = { type: "object", properties: { text: { type: "string" } } };
  const reply = turns({ calls: [{ name: "post_reply", input }] }, "All done.");
  return {
    toolServer,
    agent: await holdfast.agent({ http_tools: { post_reply: { url: toolServer.url, input_schema } } }, reply),
  };
}

test("a wrong token is refused with the API's message; the right one opens the deep link, and survives a reload", async () => {
  const page = await visit(`${holdfast.url}/app/runs?status=failed`);
  await page.getByLabel("Token").fill(`Bearer ${holdfast.adminToken}`);
  await button(page, "Sign in").click();
  await waitForText(page, "Copy it again, with nothing around it");

  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await waitForText(page, "This token is unknown or has been revoked");

  await page.getByLabel("Token").fill(` ${holdfast.adminToken} `);
  await page.keyboard.press("Enter");
  await waitForText(page, "No run matches");
  await page.reload();
  expect(await page.getByLabel("Filter by status").inputValue()).toBe("failed");

  await page.keyboard.press("Control+k");
  await page.getByLabel("Page or agent").fill("hom");
  await page.keyboard.press("Enter");
  await waitForText(page, "Nothing needs you");
  await button(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("Token").waitFor();
});

test("a link whose token is mangled leads to the sign-in form, which says so", async () => {
  const page = await visit(`${holdfast.url}/app/#token=two%20words`);
  await waitForText(page, "Copy it again, with nothing around it");
  await page.getByLabel("Token").fill(holdfast.adminToken);
  await page.keyboard.press("Enter");
  await button(page, "Sign out").waitFor();
});

test("a new agent starts from an example, and never replaces one that exists", async () => {
  const taken = await holdfast.agent();
  const page = await open("agents");
  expect(page.url()).not.toContain("token");
  await button(page, "New agent").click();
  await page.getByLabel("Name").fill(taken.name);
  await button(page, "Create").click();
  await waitForText(page, `There is an agent named ${taken.name} already`);

  await page.getByLabel("Name").fill("greeter");
  await button(page, "Create").click();
  await waitForText(page, "scripted/hello.yaml");
  expect((await holdfast.http.get("/v1/agents/greeter")).body.model).toBe("scripted/hello");
});

test("the console streams an answer, takes an approval inline, keeps the session, and stops a run", async () => {
  const { agent, toolServer } = await agentNeedingApproval();
  const page = await open(`console?agent=${agent.name}`);
  async function say(text) {
    await page.getByLabel("Message").fill(text);
    await button(page, "Send").click();
  }

  await say("Answer the ticket.");
  await button(page, "Approve").click();
  await waitForText(page, "All done.");
  expect(toolServer.hits.map(({ body }) => body)).toEqual([{ text: "We will refund you." }]);
  await waitForText(page.locator(".composer"), `$${agent.billUsd().toFixed(4)}`);

  agent.reply({ text: "Midway through a sentence that never ends", stall: { until: never } });
  await say("Go on.");
  await waitForText(page, "Midway through");
  expect(agent.calls.at(-1).text).toContain("Answer the ticket.");
  await button(page, "Stop").click();
  await waitForText(page, "Cancelled");
  await page.reload();
  await waitForText(page, "All done.");
});

test("on a phone, an approval shows hidden characters and is denied with a reason that the model sees", async () => {
  const { agent, toolServer } = await agentNeedingApproval({ text: `Pay\u202e 100 ${"x".repeat(300)}` });
  const run = await agent.run();
  const page = await open("", { viewport: PHONE });
  await page.getByRole("link", { name: `${agent.name} wants to run post_reply` }).click();
  await waitForText(page, "U+202E");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);

  await button(page, "Deny").click();
  await page.getByLabel("Reason").fill("Too much.");
  await button(page.getByRole("dialog"), "Deny").click();
  await waitForText(page, "Denied by admin");
  await holdfast.ended(run);
  expect(agent.calls[1].results[0]).toContain("Too much.");
  expect(toolServer.hits).toEqual([]);
});

test("a new approval is appended to the list, and Always approves the next call too", async () => {
  const { agent, toolServer } = await agentNeedingApproval();
  const first = await agent.run("Go.", { session: "a" });
  const page = await open(`approvals?agent=${agent.name}`);
  const cards = page.getByRole("article");
  await cards.waitFor();
  const second = await agent.run("Go.", { session: "b" });
  await cards.nth(1).waitFor();

  await button(cards.first(), "Always in this session").click();
  await holdfast.ended(first);
  await holdfast.cancel(second);
  await waitForText(cards.nth(1), "Void");
  expect((await agent.run("Again.", { session: "a" })).status).toBe("succeeded");
  expect(toolServer.hits).toHaveLength(2);
});

test("a run shows the request as it was sent, and can be cancelled and run again", async () => {
  const held = gate();
  const agent = await holdfast.agent({}, () => held.wait().then(() => "Second time lucky."));
  const run = await agent.start("Count the spoons.");
  const call = await agent.called();
  const page = await open(`runs/${run.id}`);
  await page.locator("summary").first().click();
  expect(JSON.parse(await page.locator("figure", { hasText: "Request" }).locator("pre").innerText())).toEqual(
    call.body,
  );

  await button(page, "Cancel").click();
  await button(page, "Run again").click();
  held.open();
  await button(page, "Start the run").click();
  await waitForText(page.getByRole("region", { name: "Output" }), "Second time lucky.");
  expect((await holdfast.read(run)).status).toBe("cancelled");
  expect(agent.calls[1].input).toContain("Count the spoons.");
});

test("a note's earlier version is compared and restored, even after its deletion", async () => {
  const path = "memory/thé 100%.md";
  const agent = await holdfast.agent({}, "OK.", {
    [path]: "\uFEFF---\r\nname: Tea\r\n---\r\nLikes **green** tea.\r\n",
  });
  const original = await agent.file(path);
  await agent.commit({ [path]: "Likes coffee.\n" }, { message: "Change of taste" });
  await agent.commit({ [path]: null });
  const page = await open(`memory?agent=${agent.name}`);
  await page.getByRole("link", { name: "thé 100% (deleted)" }).click();

  await page.getByText("Change of taste").click();
  expect(await page.locator("ins").innerText()).toBe("Likes coffee.");
  await page.getByText("Change of taste").click();
  await page.locator("summary").last().click();
  await button(page.locator("details").last(), "Restore this version").click();
  await page.getByRole("region", { name: "Tea" }).locator("strong", { hasText: "green" }).waitFor();
  expect(await agent.file(path)).toBe(original);
});

test("the editor shows diagnostics, merges with someone else's commit, and keeps CRLF", async () => {
  const lines = (...texts) => texts.map((text) => `${text}\r\n`).join("");
  const agent = await holdfast.agent({}, "OK.", { "persona/a.md": lines("one", "two", "three", "four") });
  const page = await open(`agents/${agent.name}/files`);
  async function append(path, text) {
    await page.getByRole("textbox", { name: path, exact: true }).click();
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText(text);
  }

  await append("agent.yaml", "budgte: 1");
  await waitForText(page.getByRole("alert"), /agent\.yaml:\d/);
  await button(page, "Discard").click();

  await page.getByRole("link", { name: "persona/a.md" }).click();
  await append("persona/a.md", "five");
  await agent.commit({ "persona/a.md": lines("ONE", "two", "three", "four") });
  await page.keyboard.press("Control+s");
  await button(page, "Merge both").click();
  await button(page, "Commit").click();
  await waitForText(page, "Committed persona/a.md");
  expect(await agent.file("persona/a.md")).toBe(`${lines("ONE", "two", "three", "four")}five`);
});

test("hostile text stays text: no script runs, no image is fetched, and no tab freezes", async () => {
  const spy = await holdfast.receiver();
  const hostile = [
    "<script>window.owned = 1</script>",
    `<img src="${spy.url}/a" onerror="window.owned = 1">`,
    `![secret](${spy.url}/b) [click](javascript:window.owned=1) **bold**`,
  ].join("\n\n");
  const files = { "memory/a.md": hostile, "memory/b.md": `**bold** ${"a_*".repeat(15_000)}` };
  const agent = await holdfast.agent({ description: hostile }, hostile, files);
  const run = await agent.run(hostile, { session: "s" });
  const page = await open("");

  for (const path of [`runs/${run.id}`, `console?agent=${agent.name}&session=s`, `memory?agent=${agent.name}`]) {
    await go(page, `/app/${path}`);
    await page.getByRole("heading", { level: 1, name: new RegExp(`^${path.slice(0, 3)}`, "i") }).waitFor();
    await page.locator(".prose strong").waitFor();
    await waitForText(page.locator(".prose"), "<script>window.owned = 1</script>");
    expect(await page.locator("main").locator("img, script, .prose a").count()).toBe(0);
  }
  await page.getByRole("link", { name: "b", exact: true }).click();
  await waitForText(page, "**bold** a_*");
  expect(await page.evaluate(() => window.owned)).toBeUndefined();
  expect(spy.hits).toEqual([]);
});

test("settings, secrets and the pause switch take effect, a refusal is explained, and costs download", async () => {
  const agent = await holdfast.agent();
  await agent.run();
  const page = await open("settings");
  const settings = async () => (await holdfast.http.get("/v1/settings")).body;
  async function submit(opener, fields, name = "Save") {
    await button(page, opener).click();
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
    await button(page.getByRole("dialog"), name).click();
  }
  const tab = (name) => page.getByLabel("Sections").getByRole("link", { name }).click();

  await submit("Edit caps", { "Dollars per day": "", "Dollars per month": "90.5" });
  await waitForText(page, "$90.50");
  await submit("Edit deployment", { "Time zone": "Mars/Olympus" });
  await waitForText(page, "not an IANA time zone");
  await button(page, "Close").click();
  await tab("Prices");
  await submit("Add price", { Model: "local/free", Input: "0", Output: "0" });
  await tab("Providers");
  await submit("Add provider", { Name: "local", "Base URL": holdfast.model.url });
  await tab("Alerts");
  const ops = await holdfast.receiver();
  await submit("Add destination", { URL: ops.url });
  await button(page, "Send a test").click();
  await waitForText(page, "accepted the test message");
  await submit(`Remove ${ops.url}`, {}, "Remove");
  await tab("Secrets");
  await submit("Add secret", { Name: "DESK_KEY", Value: "hunter2" });
  await button(page, "Delete DESK_KEY").waitFor();
  await tab("Tokens");
  await submit("Add token", { Name: "phone" }, "Create");
  const token = await page.locator("pre").innerText();
  expect((await holdfast.http.get("/v1/me", { token })).body).toMatchObject({ name: "phone", scopes: ["read"] });
  expect(await settings()).toMatchObject({
    budget: { daily_usd: null, monthly_usd: 90.5 },
    prices: { "local/free": { input: 0, output: 0 } },
    providers: { local: { protocol: "openai-chat" } },
    alerts: [],
  });

  await go(page, "/app/");
  await page.getByRole("switch").click();
  await waitForText(page, "All agents are paused");
  await page.getByRole("switch").click();
  await expect.poll(async () => (await settings()).paused).toBe(false);

  await go(page, "/app/costs");
  await waitForText(page.getByRole("region", { name: "Breakdown" }), agent.name);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "CSV").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain(`${agent.name},1,`);
});

test("the feed says when it is offline, reconnects by itself, and signs a revoked token out", async () => {
  const agent = await holdfast.agent({}, "Back again.");
  const { id, token } = await holdfast.token(["read"]);
  const page = await visit(`${holdfast.url}/app/activity#token=${token}`);
  await waitForText(page, /^Live$/);

  await holdfast.kill();
  await waitForText(page, "Offline. What you see may be out of date");
  await holdfast.start();
  await waitForText(page, /^Live$/);
  await agent.run();
  await waitForText(page, "Back again.");

  await holdfast.http.delete(`/v1/tokens/${id}`);
  await agent.run();
  await waitForText(page.getByRole("alert"), "revoked");
});

test("a profile is created and edited, and a person replies as its model", async () => {
  const page = await open("settings/providers");
  const profile = async () => (await holdfast.http.get("/v1/settings")).body.profiles.mine;
  await button(page, "Add profile").click();
  const fields = { Name: "mine", Model: "remote/me", "Extra body, as JSON": '{"top_k": 20, "seed": 1}' };
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
  await page.getByLabel("Reasoning effort").selectOption("low");
  await button(page, "Save").click();
  await button(page, "Edit mine").click();
  await page.getByLabel("Extra body, as JSON").fill('{"seed": 2}');
  await button(page, "Save").click();
  await expect.poll(profile).toEqual({ model: "remote/me", reasoning_effort: "low", extra_body: { seed: 2 } });

  const agent = await holdfast.agent({ model: "profile/mine" }, "", { "workspace/plan.md": "Ship it." });
  const run = await agent.start("What is next?");
  await holdfast.waiting(run, "remote");
  await go(page, `/app/runs/${run.id}`);
  await page.getByRole("link", { name: "Reply" }).click();
  await button(page, "Call a tool").click();
  await page.getByLabel("Tool", { exact: true }).selectOption("read_file");
  await page.getByLabel("Input, as JSON").fill('{"path": "workspace/plan.md"}');
  await button(page, "Reply").click();
  await waitForText(page, "Ship it.");
  await page.getByLabel("Your answer").fill("Shipping.");
  await button(page, "Reply").click();
  expect(await holdfast.ended(run)).toMatchObject({ output: "Shipping.", tool_calls: [{ status: "ok" }] });
});
