import { join } from "node:path";
import { ROOT } from "../../src/cli/paths.ts";
import { launchBrowser } from "./browser.ts";
import { startDemo } from "./start.ts";

const WIDE = { width: 1200, height: 780 };
const PHONE = { width: 390, height: 780 };

const [demo, browser] = await Promise.all([startDemo(), launchBrowser()]);
const shots = [
  { name: "home", path: "", shows: "wants to run refund", viewport: WIDE, colorScheme: "light" },
  { name: "run", path: `runs/${demo.briefingRunId}`, shows: "suppliers this", viewport: WIDE, colorScheme: "dark" },
  { name: "approval", path: "approvals", shows: "wants to run refund", viewport: PHONE, colorScheme: "light" },
] as const;

for (const { name, path, shows, viewport, colorScheme } of shots) {
  const page = await browser.newPage({ viewport, colorScheme, locale: "en-US", reducedMotion: "reduce" });
  await page.goto(`${demo.url}/app/${path}#token=${demo.token}`);
  await page.getByText(shows).first().waitFor();
  await page.waitForLoadState("networkidle");
  const file = join("docs/screenshots", `${name}.png`);
  await page.screenshot({ path: join(ROOT, file) });
  console.log(file);
}
await browser.close();
await demo.stop();
