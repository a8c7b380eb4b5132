/** Adds the preview to the build in dist/dashboard. The next build removes it, so it never outlives its sources. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../src/cli/paths.ts";
import { RECORDING_PATH } from "../src/preview/recording.ts";
import { launchBrowser } from "./browser.ts";
import { recordReplies } from "./recorder.ts";
import { startDemo } from "./start.ts";

const [demo, browser] = await Promise.all([startDemo(), launchBrowser()]);
const { token } = await demo.client.request("POST /v1/tokens", { body: { name: "preview", scopes: ["read"] } });

const recording = await recordReplies({ page: await browser.newPage(), url: demo.url, token });
writeFileSync(join(ROOT, "dist/dashboard", RECORDING_PATH), JSON.stringify(recording));
console.log(`Recorded ${Object.keys(recording.replies).length} replies.`);
await browser.close();
await demo.stop();
