import { expect, test } from "vitest";
import { isAllowedHost, WebHosts } from "../../../src/features/web/config.ts";
import { like, resultsOfCalls } from "../../core/tools/calling.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();

async function fetchFrom(pages, { paths = Object.keys(pages), ...config } = {}) {
  const site = await holdfast.receiver(({ path }) => pages[path]);
  const agent = await holdfast.agent({ web_hosts: [`127.0.0.1:${site.port}`], ...config });
  return resultsOfCalls(agent, ...paths.map((path) => ["web_fetch", { url: new URL(path, site.url).href }]));
}
const typed = (type, body) => ({ headers: { "content-type": type }, body });
const movedTo = (location) => ({ status: 302, headers: { location } });

test("HTML becomes Markdown, other text stays as it is, and the rest is an error", async () => {
  const html = "<style>p{}</style><script>track()</script><h1>News</h1><p>Tea &amp; <a href='/rain'>rain</a></p>";
  const heard = await fetchFrom({
    "/page": typed("text/html", html),
    "/feed": typed("application/rss+xml", "<rss>語</rss>"),
    "/old": typed("Text/Plain; Charset=ISO-8859-1", Buffer.from("café", "latin1")),
    "/meta": typed("text/html", Buffer.from('<meta charset="Shift_JIS"><p>\x93\xfa\x96\x7b</p>', "latin1")),
    "/xml": typed("text/xml", Buffer.from("<?xml encoding='ISO-8859-1'?>é", "latin1")),
    "/quoted": typed("text/markdown", "Write `<meta charset=latin1>`: é"),
    "/marked": typed("text/csv", Buffer.from("\uFEFF語", "utf16le")),
    "/twice": typed("text/plain, text/plain; charset=utf8mb4", "語"),
    "/photo": typed("image/png", Buffer.of(137)),
    "/gone": { status: 404, body: "No such page" },
  });
  expect(heard).toEqual([
    like(/^# News\n\nTea & \[rain\]\(http:\/\/127.0.0.1:\d+\/rain\)$/),
    "<rss>語</rss>",
    "café",
    "日本",
    like(/>é$/),
    like(/: é$/),
    "語",
    "語",
    like(/^tool_failed.*image\/png/),
    like(/^tool_failed.*404.*No such page/s),
  ]);
});

test("the hosts and the rules are checked again at each redirect", async () => {
  const unlisted = await holdfast.receiver();
  const pages = {
    "/a": movedTo("/b"),
    "/b": { body: "Here." },
    "/out": movedTo(unlisted.url),
    "/in": movedTo("/admin"),
    "/loop": movedTo("/loop"),
  };
  const deny = [{ tool: "web_fetch", when: { url: { matches: "*/admin" } } }];
  expect(
    await fetchFrom(pages, { paths: ["/a", unlisted.url, "/out", "/in", "/admin#top", "/loop", "data:,x"], deny }),
  ).toEqual([
    like(/^\[Redirected to .*\/b\]\nHere.$/),
    like(/^denied.*not among the hosts/),
    like(/^denied.*not among the hosts/),
    like(/^denied.*a rule guards/),
    like(/^denied.*the rule/),
    like(/more than 5 times/),
    like(/^invalid_tool_input/),
  ]);
  expect(unlisted.hits).toEqual([]);
});

test("a page is cut off at its limit", async () => {
  expect(await fetchFrom({ "/": { body: "a".repeat(6 * 2 ** 20) } })).toEqual([like(/cut off at 5 MiB.\]$/)]);
});

test.each([
  [
    "Example.COM.",
    ["https://example.com", "http://example.com:81"],
    ["https://www.example.com", "https://example.com.a.test"],
  ],
  ["*.example.com", ["https://a.b.example.com"], ["https://example.com", "https://notexample.com"]],
  ["example.com:443", ["https://example.com"], ["http://example.com", "https://example.com:444"]],
  ["bücher.example", ["https://BÜCHER.example"], ["https://bucher.example"]],
  [
    "*",
    ["https://example.com"],
    ["http://localhost", "http://0x7f.1", "http://[::1]", "http://db.internal", "http://localhost.."],
  ],
])("the host %s lists what it says and no more", (written, listed, unlisted) => {
  const hosts = WebHosts.parse([written]);
  expect([...listed, ...unlisted].filter((url) => isAllowedHost(new URL(url), hosts))).toEqual(listed);
});

test.each([
  "https://example.com",
  "example.com/feed",
  "a.*.com",
  "*example.com",
  ".example.com",
  "a.com, b.com",
  "a.com:99999",
  "",
])("%j is refused as a host", (written) =>
  expect(WebHosts.safeParse([written]).error?.message).toMatch(/is not a host/),
);
