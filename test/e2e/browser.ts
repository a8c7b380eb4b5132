import { afterAll, expect, onTestFinished } from "vitest";
import { launchBrowser } from "../../dashboard/demo/browser.ts";

export const PHONE = { width: 390, height: 800 };
const BLANK = "about:blank";
const DESKTOP = { width: 1000, height: 700 };

/**
 * One tab for the file, since opening one costs more than most tests do. `visit(url)` loads a page with nothing stored,
 * and fails its test if the page throws, or if the Content-Security-Policy has to block anything.
 */
export async function startBrowser() {
  const browser = await launchBrowser();
  afterAll(() => browser.close());
  const page = await browser.newPage({ reducedMotion: "reduce" });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && problems.push(message.text()));
  page.on("dialog", (dialog) => dialog.accept());

  return async function visit(url, { viewport = DESKTOP, colorScheme = "light" } = {}) {
    onTestFinished(async ({ task }) => {
      if (task.result?.state === "fail") console.error(`${page.url()}\n${await page.locator("body").ariaSnapshot()}`);
      expect(problems.splice(0)).toEqual([]);
    });
    if (page.url() !== BLANK) {
      await page.evaluate(() => [localStorage, sessionStorage].map((storage) => storage.clear()));
      await page.goto(BLANK);
    }
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
    await page.goto(url);
    return page;
  };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const waitForText = (within, text) => within.getByText(text).first().waitFor();
/** As a link inside the app would, with no reload. */
export const go = (page, path) => page.evaluate((to) => history.pushState(null, "", to), path);
