import { afterAll, expect, onTestFinished } from "vitest";
import { launchBrowser } from "../../dashboard/demo/browser.ts";

export const PHONE = { width: 390, height: 800 };

/**
 * One browser for the file. `visit(url)` gives a page in a profile of its own, and fails its test if the page throws,
 * or if the Content-Security-Policy has to block anything.
 */
export async function startVisitor() {
  const browser = await launchBrowser();
  afterAll(() => browser.close());

  return async function visit(url, options = {}) {
    const page = await browser.newPage({ reducedMotion: "reduce", ...options });
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && problems.push(message.text()));
    onTestFinished(async ({ task }) => {
      if (task.result?.state === "fail") console.error(`${page.url()}\n${await page.locator("body").ariaSnapshot()}`);
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const shows = (within, text) => within.getByText(text).first().waitFor();
/** As a link inside the app would, with no reload. */
export const go = (page, path) => page.evaluate((to) => history.pushState(null, "", to), path);
