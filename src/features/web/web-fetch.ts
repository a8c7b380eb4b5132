import { MIMEType } from "node:util";
import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { MIB } from "../../contract/limits.ts";
import {
  type BoundedResponse,
  defineTool,
  fetchBounded,
  loadHtml,
  ruleMatches,
  type ToolContext,
  USER_AGENT,
} from "../../core/index.ts";
import { isAllowedHost } from "./config.ts";

const TIMEOUT_S = 30;
const MAX_BYTES = 5 * MIB;
const TEXT_TYPE = /^text\/|[/+-](json|ndjson|xml|javascript|yaml|toml)$/;
/** Only markup declares its own encoding. Other text may quote such a tag, so only its byte order mark is read. */
const MARKUP_TYPE = /html|xml/;
const BOM_BYTES = 3;

export const webFetch = defineTool({
  name: "web_fetch",
  description: ({ web_hosts }) =>
    `Gets a web page as Markdown, or any other text as it is. It reaches only these hosts: ${web_hosts.join(", ")}`,
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  isImplied: () => true,
  requires: { description: "`web_hosts`", isMet: ({ keys }) => keys.web_hosts.length > 0 },
  input: z.strictObject({ url: z.string().max(8000).describe("An absolute URL, with https://") }),
  // Runs before the permission check, so that rules see a normalized URL and nobody is asked about a forbidden one.
  resolve: ({ url }, { spec }) => ({ url: parseAllowedUrl(String(url), spec).href }),
  async run({ url }, context) {
    const headers = new Headers({ accept: "text/markdown, text/html;q=0.9, */*;q=0.8", "user-agent": USER_AGENT });
    const page = await fetchBounded(
      { url: new URL(url), method: "GET", headers },
      {
        ...context,
        timeoutS: TIMEOUT_S,
        maxBytes: MAX_BYTES,
        checkRedirect: (next) => checkRedirect(next, url, context),
      },
    );
    const text = (await textOf(page)) + (page.cut ? `\n[The page was cut off at ${MAX_BYTES / MIB} MiB.]` : "");
    if (page.status < 200 || page.status > 299)
      throw new HoldfastError("tool_failed", `The server answered ${page.status}.\n${text}`);
    return (
      (page.url.href === url ? "" : `[Redirected to ${page.url.href}]\n`) +
      (text.trim() ? text : "[The page has no text.]")
    );
  },
});

function parseAllowedUrl(text: string, { web_hosts }: AgentSpec): URL {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new HoldfastError("invalid_tool_input", "url: write an absolute http(s) URL, with no user or password.");
  url.hostname = url.hostname.replace(/\.$/, "");
  url.hash = "";
  if (isAllowedHost(url, web_hosts)) return url;
  throw new HoldfastError("denied", `${url.host} is not among the hosts that you may reach: ${web_hosts.join(", ")}.`);
}

/** The permission check saw only the first URL. */
function checkRedirect(next: URL, first: string, { spec, restrictions }: ToolContext): void {
  const { href } = parseAllowedUrl(next.href, spec);
  const guarded = restrictions().some(
    (rule) => "url" in rule.when && ruleMatches(rule, "web_fetch", { url: href }, { inDoubt: true }),
  );
  if (guarded && href !== first)
    throw new HoldfastError("denied", `The page redirects to ${href}, which a rule guards.`);
}

async function textOf({ headers, bytes, url }: BoundedResponse): Promise<string> {
  // Of a header that was sent twice, the last counts.
  const { essence, params } = new MIMEType(headers.get("content-type")?.split(", ").at(-1) || "text/plain");
  if (!TEXT_TYPE.test(essence)) throw new HoldfastError("tool_failed", `The reply is ${essence}, which is not text.`);
  const { decodeBuffer } = await import("encoding-sniffer");
  const text = decodeBuffer(Buffer.from(bytes), {
    transportLayerEncodingLabel: params.get("charset") ?? undefined,
    defaultEncoding: "utf-8",
    maxBytes: MARKUP_TYPE.test(essence) ? undefined : BOM_BYTES,
  });
  if (!essence.includes("html")) return text;
  const { convertHtml } = await loadHtml();
  const { markdown, isCut } = convertHtml(text, url.href);
  return isCut ? `${markdown}\n[The rest is left out: the page's HTML is too complex.]` : markdown;
}
