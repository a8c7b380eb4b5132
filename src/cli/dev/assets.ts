import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { getMimeType } from "hono/utils/mime";
import { type Request, Response } from "miniflare";
import { messageOf } from "../../contract/errors.ts";
import { printErr } from "../terminal.ts";

const plain = (status: number, text: string) =>
  new Response(text, { status, headers: { "content-type": "text/plain; charset=utf-8" } });

/**
 * Serves the `ASSETS` binding from Node. Miniflare's own would route every API request through its asset router, and
 * would need the build before starting. Each page load checks for changed sources, so a reload shows an edit.
 */
export function createAssets(build: () => Promise<string>): (request: Request) => Promise<Response> {
  let folder: string | undefined;

  return async (request) => {
    // A parsed URL has no dot segments and its escapes are not decoded, so this stays inside the folder.
    const { pathname } = new URL(request.url);
    try {
      if (folder === undefined || pathname === "/index.html") folder = await build();
    } catch (error) {
      printErr(messageOf(error));
      return plain(503, messageOf(error));
    }
    const bytes = await readFile(join(folder, pathname)).catch(() => undefined);
    const type = getMimeType(pathname) ?? "application/octet-stream";
    return bytes ? new Response(bytes, { headers: { "content-type": type } }) : plain(404, "There is no such file.");
  };
}
