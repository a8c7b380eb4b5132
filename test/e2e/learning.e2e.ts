import { expect, test } from "vitest";
import { pdf } from "../features/documents/files.ts";
import { startHoldfast } from "../support/holdfast.ts";
import { button, startBrowser, waitForText } from "./browser.ts";

const [holdfast, visit] = await Promise.all([startHoldfast(), startBrowser()]);

test("a PDF is uploaded and distilled, and one of its pages is applied and undone", async () => {
  const sources = ["documents/terms.pdf/0001.md"];
  const pages = ["Refunds", "Hours"].map((name) => ({
    name,
    description: "Terms",
    body: `All about ${name}.`,
    sources,
  }));
  const agent = await holdfast.agent({}, JSON.stringify({ pages }));
  const page = await visit(`${holdfast.url}/app/documents?agent=${agent.name}#token=${holdfast.adminToken}`);

  await button(page, "Ingest").click();
  const buffer = Buffer.from(pdf("Refunds take ten days."));
  await page
    .getByLabel("File", { exact: true })
    .setInputFiles({ name: "terms.pdf", mimeType: "application/pdf", buffer });
  await button(page.getByRole("dialog"), "Ingest").click();
  await button(page, "Distill").click();
  await page.getByLabel("What to pay attention to").fill(agent.cue);
  await button(page, "Start the run").click();
  await page.getByRole("link", { name: "Review", exact: true }).click();

  const change = page.getByRole("article", { name: "Change 2" });
  await waitForText(change, "All about Hours.");
  await button(change, "Apply").click();
  await button(change, "Undo").waitFor();
  expect([await agent.file("wiki/refunds.md"), await agent.file("wiki/hours.md")]).toEqual([
    null,
    expect.stringContaining("page 1"),
  ]);
  await button(change, "Undo").click();
  await expect.poll(() => agent.file("wiki/hours.md")).toBeNull();
});
