import { type Miniflare, type Request, Response, type V4WorkerOptions } from "miniflare";

// Miniflare's own port serves its /cdn-cgi/ routes without a token, including every object in R2. So the port that
// people use and tunnel belongs to this Worker, which forwards only what Cloudflare would.

export const GATEWAY = "holdfast-gateway";

const SCRIPT = `export default {
  fetch(request, { WORKER, TRIGGERS }) {
    const url = new URL(request.url);
    if (url.pathname.startsWith("/cdn-cgi/")) return TRIGGERS.fetch(request);
    if (!request.headers.get("x-forwarded-proto")?.startsWith("https")) return WORKER.fetch(request);
    url.protocol = "https:";
    return WORKER.fetch(new Request(url, request));
  },
};`;

/** These routes simulate Cloudflare's mail servers and Cron Triggers. */
const TRIGGER_PATHS = ["/cdn-cgi/local/email", "/cdn-cgi/local/scheduled"];
const LOOPBACK_HOSTS = ["127.0.0.1", "localhost"];
const PROXY_HEADER = /^(forwarded|via|cdn-loop|x-forwarded-.*|x-original-.*|x-real-ip|true-client-ip|cf-.*)$/;
const BROWSER_HEADER = /^(origin|referer|sec-fetch-site)$/;

/** Listens on `port`, and passes requests to the Worker with this name. */
export function gateway(worker: string, port: number, miniflare: () => Miniflare): V4WorkerOptions {
  async function trigger(request: Request): Promise<Response> {
    const { pathname, search } = new URL(request.url);
    if (!TRIGGER_PATHS.includes(pathname)) return new Response("There is no such route.", { status: 404 });
    if (!isDirect(request))
      return new Response("This route takes requests only from a program on this machine.", { status: 403 });
    // The headers are dropped, since Miniflare treats some of them as instructions.
    const body = request.method === "POST" ? await request.arrayBuffer() : undefined;
    return miniflare().dispatchFetch(`http://localhost${pathname}${search}`, { method: request.method, body });
  }

  return {
    name: GATEWAY,
    compatibilityDate: "2026-12-01",
    modules: true,
    script: SCRIPT,
    serviceBindings: { WORKER: worker, TRIGGERS: trigger },
    unsafeDirectSockets: [{ host: "127.0.0.1", port }],
  };
}

/** Whether the request has no sign of coming through a proxy or from a web page. */
function isDirect({ url, headers }: Request): boolean {
  const isRelayed = [...headers.keys()].some((name) => PROXY_HEADER.test(name) || BROWSER_HEADER.test(name));
  return !isRelayed && LOOPBACK_HOSTS.includes(new URL(url).hostname);
}
