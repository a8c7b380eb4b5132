import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import type { Recording } from "../src/preview/recording.ts";
import { settled } from "./browser.ts";

/** A page has asked for all that it needs once it has been quiet this long. */
const QUIET_MS = 200;
/** The events of a run that is waiting never end. */
const STREAM_MS = 1000;
/** Pages that a control leads to, and no link. */
const FILTERED = ["?days=30", "?days=90", "?by=model", "?by=trigger", "?by=day"]
  .map((query) => `/app/costs${query}`)
  .concat("/app/alerts?show=open", "/app/runs?status=waiting", "/app/runs?status=succeeded");

interface RecordOptions {
  /** A blank tab. */
  page: Page;
  url: string;
  /** One that may only read, as the preview's user. */
  token: string;
  /** Limits the recording to some of the dashboard's pages. */
  shouldVisit?: (path: string) => boolean;
}

/** Records the replies that the dashboard of a running Holdfast asks for. */
export async function recordReplies(options: RecordOptions): Promise<Recording> {
  const recording: Recording = { recorded_at: new Date().toISOString(), replies: {} };
  for (const target of [...(await crawl(options))].sort()) recording.replies[target] = await read(options, target);
  return recording;
}

/** Follows every link and opens every entry, so that a new page is recorded with no change here. */
async function crawl({ page, url, token, shouldVisit = () => true }: RecordOptions): Promise<Set<string>> {
  const asked = new Set<string>();
  page.on("request", (request) => {
    const target = request.url().slice(url.length);
    if (target.startsWith("/v1/")) asked.add(target);
  });
  async function quiet() {
    for (let size = -1; size !== asked.size; await sleep(QUIET_MS)) size = asked.size;
    await settled(page);
  }

  await page.goto(`${url}/app/#token=${token}`);
  const paths = new Set(["/app/", ...FILTERED]);
  for (const path of paths) {
    if (!shouldVisit(path)) continue;
    await page.evaluate((to) => history.pushState(null, "", to), path);
    await quiet();
    const closed = page.locator("details:not([open])");
    if (await closed.evaluateAll((all) => all.filter((details) => details.toggleAttribute("open")).length))
      await quiet();
    const links = await page.locator('a[href^="/app/"]').evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    for (const link of links) if (link) paths.add(link);
  }
  return asked;
}

async function read({ url, token }: RecordOptions, target: string) {
  const response = await fetch(url + target, { headers: { authorization: `Bearer ${token}` } });
  const type = response.headers.get("content-type") ?? "";
  const signal = type.startsWith("text/event-stream") ? AbortSignal.timeout(STREAM_MS) : undefined;
  const chunks: string[] = [];
  const sink = new WritableStream<string>({ write: (text) => void chunks.push(text) });
  await response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(sink, { signal })
    .catch((error: unknown) => {
      if (!signal?.aborted) throw error;
    });
  return response.ok ? { type, body: chunks.join("") } : undefined;
}
