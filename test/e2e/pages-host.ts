import { existsSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { builtDashboard } from "../../src/cli/dev/dashboard-build.ts";
import { listen } from "../support/loopback.ts";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/**
 * Serves the build as Pages does: with the headers of its `_headers`, and index.html for any path that is no file.
 * `json` adds files to it, by path.
 */
export async function startPagesHost(json = {}) {
  const folder = await builtDashboard();
  const [, globalRules] = /^\/\*\n((?: {2}.*\n)+)/.exec(readFileSync(join(folder, "_headers"), "utf8"));
  const headers = Object.fromEntries([...globalRules.matchAll(/ {2}(.+?): (.*)/g)].map((match) => match.slice(1)));

  return listen((request, response) => {
    if (Object.hasOwn(json, request.url)) {
      response.writeHead(200, { ...headers, "content-type": "application/json" });
      return response.end(JSON.stringify(json[request.url]));
    }
    const asked = join(folder, new URL(request.url, "http://pages").pathname);
    const file = extname(asked) && existsSync(asked) ? asked : join(folder, "index.html");
    response.writeHead(200, { ...headers, "content-type": TYPES[extname(file)] ?? "application/octet-stream" });
    response.end(readFileSync(file));
  });
}
