import { gzipSync } from "node:zlib";
import axe from "axe-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { settled } from "../../dashboard/demo/browser.ts";
import { fill } from "../../dashboard/demo/fill.ts";
import { recordReplies } from "../../dashboard/demo/recorder.ts";
import { RECORDING_PATH } from "../../dashboard/src/preview/recording.ts";
import { startHoldfast } from "../support/holdfast.ts";
import { button, go, PHONE, startBrowser, waitForText } from "./browser.ts";
import { startPagesHost } from "./pages-host.ts";

const [holdfast, visit, pages] = await Promise.all([startHoldfast(), startBrowser(), startPagesHost()]);
afterAll(pages.close);
const { briefingRunId } = await fill(holdfast.client);

const home = (token = holdfast.adminToken) => `${holdfast.url}/app/#token=${token}`;

/** Paths that differ only in an id, an agent or a query are the same page. */
const kindOf = (path) =>
  path.replace(/\?.*/, "").replace(/^(\/app\/(?:agents|proposals|runs|approvals|teams))\/[^/]+/, "$1/*");

/** Between them, these have nearly every component and colour. */
const RICHEST_PAGES = [
  "",
  `runs/${briefingRunId}`,
  "agents/briefing/schedules",
  "console?agent=support&session=ticket-315",
  "memory?agent=support",
].map((path) => `/app/${path}`);

/** Visits one page of each kind that links lead to. */
async function* crawlPages(page) {
  const ofSupport = ["agents/support", ...["proposals", "skills", "documents"].map((page) => `${page}?agent=support`)];
  const paths = new Map(
    [...RICHEST_PAGES, ...ofSupport.map((path) => `/app/${path}`)].map((path) => [kindOf(path), path]),
  );
  for (const path of paths.values()) {
    await go(page, path);
    await settled(page);
    await page.locator("details").evaluateAll((all) => all.slice(0, 2).map((it) => it.toggleAttribute("open", true)));
    await settled(page);
    yield path;
    const links = await page.locator('a[href^="/app/"]').evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    for (const link of links) if (!paths.has(kindOf(link))) paths.set(kindOf(link), link);
  }
  expect(paths.size).toBeGreaterThan(18);
}

async function seriousFindings(page, within = "html") {
  const { violations } = await page.evaluate((part) => window.axe.run(part, { resultTypes: ["violations"] }), within);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

test("the home page lists what needs attention, in at most 200 KB of gzipped JavaScript from its own host", async () => {
  const page = await visit(home());
  const needs = page.getByRole("region", { name: "Needs you" });
  for (const text of ["support wants to run refund", "schedule evening is failing", "Run escalated", "daily cap"]) {
    await waitForText(needs, text);
  }

  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  expect(loaded.filter((url) => !url.startsWith(holdfast.url))).toEqual([]);
  const scripts = await Promise.all(loaded.filter((url) => url.endsWith(".js")).map((url) => fetch(url)));
  const sizes = await Promise.all(scripts.map(async (script) => gzipSync(await script.arrayBuffer()).length));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(200_000);
});

test("on a desktop in light mode, no page shows an error or has a serious axe violation", async () => {
  const page = await visit(home(), { colorScheme: "light" });
  await page.evaluate(axe.source);
  for await (const path of crawlPages(page)) {
    expect.soft(await seriousFindings(page, path === "/app/" ? "html" : "main"), path).toEqual([]);
    expect.soft(await page.getByRole("button", { name: "Try again" }).count(), path).toBe(0);
  }
});

test("every page fits a phone and offers a read-only token no actions, and the richest pages pass axe in dark mode", async () => {
  const page = await visit(home((await holdfast.token(["read"])).token), { colorScheme: "dark", viewport: PHONE });
  const changes =
    /^(Approve|Deny|Always|Answer|Decline|Cancel|Stop|Send|Run |Pause|Resume|New|Add|Edit|Delete|Remove|Restore|Replay|Acknowledge|Snooze|Commit)/;
  await page.evaluate(axe.source);
  for await (const path of crawlPages(page)) {
    if (RICHEST_PAGES.includes(path)) expect.soft(await seriousFindings(page), path).toEqual([]);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(PHONE.width);
    const offered = page.getByRole("button", { name: changes }).or(page.getByRole("switch"));
    expect.soft(await offered.allInnerTexts(), path).toEqual([]);
  }
});

test("a token that may only approve, or only see one agent, gets pages that work", async () => {
  const approver = await visit(home((await holdfast.token(["approve"])).token));
  await button(approver, "Approve").waitFor();
  expect(await approver.getByRole("navigation").getByRole("link").count()).toBe(1);

  const confined = await visit(home((await holdfast.token(["read"], ["researcher"])).token));
  await waitForText(confined, "Nothing needs you");
  await go(confined, "/app/costs");
  await waitForText(confined.getByRole("region", { name: "Breakdown" }), "researcher");
  expect(await confined.locator("main").innerText()).not.toContain("support");
  expect(await confined.getByRole("alert").count()).toBe(0);
});

test("the API's reference finds a route, and shows its fields and those inside them", async () => {
  const page = await visit(home());
  await page.getByRole("link", { name: "API", exact: true }).click();
  await page.getByRole("searchbox").fill("post /v1/agents/{agent}/runs");
  await page.getByText("Start a run").click();
  await waitForText(page.getByRole("region", { name: "Body" }), "A subset of the agent's tools");
  const reply = page.getByRole("region", { name: "Reply" });
  await reply.getByText("usage", { exact: true }).click();
  await waitForText(reply, "Includes both cache counts");
});

test("both hosts send a strict Content-Security-Policy", async () => {
  for (const host of [holdfast.url, pages.url]) {
    const policy = (await fetch(`${host}/app/runs/any.id`)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';/);
    expect(policy).toContain("frame-ancestors 'none'");
  }
});

test("on another origin, the same build signs in once the setting allows it, and receives the feed", async () => {
  const page = await visit(`${pages.url}/app/activity`);
  await page.getByLabel("Worker address").fill(`${holdfast.url}/app/`);
  await page.getByLabel("Token").fill(holdfast.adminToken);
  await page.evaluate(axe.source);
  expect(await seriousFindings(page)).toEqual([]);
  await button(page, "Sign in").click();
  await waitForText(page, `allowed_origins has ${pages.url}`);

  await holdfast.settings({ allowed_origins: [pages.url] });
  await button(page, "Sign in").click();
  await waitForText(page, /^Live$/);
  await go(page, `/app/runs/${briefingRunId}`);
  await waitForText(page.getByRole("region", { name: "Timeline" }), "write_file");
});

test("a build without a recording offers no preview", async () => {
  const page = await visit(pages.url);
  await page.getByLabel("Worker address").waitFor();
  expect(await page.getByRole("button", { name: "See a recorded preview" }).count()).toBe(0);
});

test("with no Worker, a build with a recording offers a preview, under a notice and with nothing to press", async () => {
  const waiting = await holdfast.list("/v1/approvals?status=pending");
  const visited = ["/app/", ...waiting.flatMap(({ id, run_id }) => [`/app/approvals/${id}`, `/app/runs/${run_id}`])];
  const recording = await recordReplies({
    page: await visit("about:blank"),
    url: holdfast.url,
    token: (await holdfast.token(["read"])).token,
    shouldVisit: (path) => visited.includes(path),
  });
  const site = await startPagesHost({ [RECORDING_PATH]: recording });
  onTestFinished(site.close);

  const page = await visit(site.url);
  await page.getByRole("button", { name: "See a recorded preview" }).click();
  await waitForText(page, "This is a read-only preview");
  await page.getByRole("link", { name: "support wants to run refund" }).click();
  await page.reload();
  await page.getByRole("link", { name: "View run" }).click();
  await waitForText(page.getByRole("region", { name: "Timeline" }), "look_up_order");
  expect(await page.getByRole("button", { name: /Approve|Cancel/ }).count()).toBe(0);
  await button(page, "Leave the preview").click();
  await page.getByLabel("Token").waitFor();
});
