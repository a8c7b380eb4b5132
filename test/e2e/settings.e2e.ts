import { expect, test } from "vitest";
import { startHoldfast } from "../support/holdfast.ts";
import { button, startBrowser, waitForText } from "./browser.ts";

const [holdfast, visit] = await Promise.all([startHoldfast(), startBrowser()]);
const open = (tab) => visit(`${holdfast.url}/app/settings/${tab}#token=${holdfast.adminToken}`);
const settings = () => holdfast.client.request("GET /v1/settings");
const secretNames = async () => (await holdfast.list("/v1/secrets")).map(({ name }) => name);

async function fill(page, opener, fields) {
  await button(page, opener).click();
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
}
const save = (page) => button(page, "Save").click();
const saved = (page) => save(page).then(() => page.getByRole("dialog").waitFor({ state: "detached" }));

test("Add refuses a name that is taken, and leaves no secret behind", async () => {
  const taken = { protocol: "openai-chat", base_url: "https://llm.example.com" };
  await holdfast.settings({ providers: { taken }, prices: { "taken/m": { input: 1, output: 2 } } });
  const secret = await holdfast.secret();
  const before = [await settings(), await holdfast.list("/v1/secrets")];

  for (const [tab, opener, fields] of [
    ["providers", "Add provider", { Name: "taken", "Base URL": "https://other.example.com", "API key": "k" }],
    ["providers", "Add provider", { Name: "groq", "Base URL": "https://other.example.com" }],
    ["prices", "Add price", { Model: "taken/m", Input: "0", Output: "0" }],
    ["secrets", "Add secret", { Name: secret.name, Value: "other" }],
  ]) {
    const page = await open(tab);
    await fill(page, opener, fields);
    await save(page);
    await waitForText(page, "already exists");
  }
  expect([await settings(), await holdfast.list("/v1/secrets")]).toEqual(before);
});

test("a provider's key is stored as a new secret, and an edit replaces it", async () => {
  const server = await holdfast.receiver({ status: 400 });
  await holdfast.http.put("/v1/secrets/MY_LLM_API_KEY", { value: "someone else's" });
  await holdfast.settings({ prices: { "my-llm/m": { input: 0, output: 0, context_window: 100_000 } } });
  const page = await open("providers");
  await fill(page, "Add provider", { Name: "my-llm", "Base URL": server.url, "API key": "sk-first" });
  await saved(page);
  expect((await settings()).providers["my-llm"].api_key_secret).toBe("MY_LLM_API_KEY_2");
  const agent = await holdfast.agent({ model: "my-llm/m" });
  await agent.run();

  await fill(page, "Edit my-llm", { "API key": "sk-second" });
  await saved(page);
  await agent.run();
  expect(server.hits.map(({ headers }) => headers.authorization)).toEqual(["Bearer sk-first", "Bearer sk-second"]);
});

test("a destination that is added elsewhere meanwhile is kept, and a chat's URL becomes a secret", async () => {
  const page = await open("alerts");
  await fill(page, "Add destination", { URL: "https://hooks.slack.com/services/T01/B02/abc" });
  await page.getByLabel("Format").selectOption("slack");
  await holdfast.settings({ alerts: [{ url: "https://ops.example.com" }] });
  await saved(page);
  expect((await settings()).alerts).toMatchObject([
    { url: "https://ops.example.com" },
    { url: "${secrets.SLACK_URL}" },
  ]);
  expect(await secretNames()).toContain("SLACK_URL");
});

test("a provider is saved with its headers, and Test says what works and what to change", async () => {
  const key = await holdfast.secret(holdfast.model.key);
  const headers = { "x-api-key": key.ref };
  const page = await open("providers");
  await fill(page, "Add provider", {
    Name: "mine",
    "Base URL": `${holdfast.model.url}/v1`,
    "Headers, as JSON": JSON.stringify(headers),
  });
  await page.getByLabel("Runs on").selectOption("true");
  await saved(page);
  expect((await settings()).providers.mine).toMatchObject({ local: true, headers });

  await fill(page, "Test mine", { Model: "mine/small" });
  await page.getByRole("dialog").getByRole("button", { name: "Test", exact: true }).click();
  await waitForText(page, "The answer was streamed.");
  await waitForText(page, "It made no valid call of a tool");
});
