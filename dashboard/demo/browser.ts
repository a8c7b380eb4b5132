import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

/** The first is Chromium without its windows, which takes much less time. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome"];

function findBrowser(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const found = process.env.HOLDFAST_BROWSER || onPath;
  if (!found) throw new Error("Put chromium on the PATH, or set HOLDFAST_BROWSER to a Chromium or Chrome program.");
  return found;
}

/** Headless, and with nothing of its own to say to the network. */
export function launchBrowser(): Promise<Browser> {
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  return chromium.launch({
    executablePath: findBrowser(),
    args: [...quiet, "--disable-gpu", "--no-first-run", "--font-render-hinting=none"],
  });
}

/** Waits until a page has its heading and nothing loading, and stays so for a moment: one reply often leads to another. */
export async function settled(page: Page): Promise<void> {
  await page.evaluate(async () => {
    for (let calm = 0; calm < 3; await new Promise((resolve) => setTimeout(resolve, 15))) {
      calm = document.querySelector("h1") && !document.querySelector(".loading") ? calm + 1 : 0;
    }
  });
}
