import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CHUNK_CHARS, toChunks } from "../../../src/features/documents/chunks.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { docx, pdf, pptx, upload } from "./files.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

async function reader(config = {}) {
  const agent = await holdfast.agent(config);
  const url = `/v1/agents/${agent.name}`;
  const chunks = async (name) => {
    const files = await holdfast.list(`${url}/files?prefix=documents/${encodeURIComponent(name)}/0`);
    return Promise.all(
      files.map(async ({ path }) => (await agent.file(path)).replace(/^---\n.*?\n---\n\n/s, "").trimEnd()),
    );
  };
  return { agent, url, chunks, ingest: (body) => http.post(`${url}/documents`, body) };
}

test("a PDF becomes chunks that cite their page, which a search finds", async () => {
  const { url, ingest, chunks } = await reader();
  const { status, body } = await ingest(upload("Hand Book.PDF", pdf("Welcome.", "", "Refunds take ten days.")));
  expect([status, body]).toMatchObject([
    201,
    { name: "hand-book.pdf", chunks: 2, warnings: [expect.stringContaining("scans: 2.")] },
  ]);
  expect((await chunks(body.name))[1]).toBe("[Source: Hand Book.PDF, page 3]\n\nRefunds take ten days.");
  expect(await holdfast.list(`${url}/search?q=refund&in=documents`)).toMatchObject([
    { path: "documents/hand-book.pdf/0002.md" },
  ]);
  expect(await holdfast.list(`${url}/documents`)).toEqual([body]);
});

test.each([
  ["a.docx", docx("# Café", "Tea &amp; cake"), ['[Source: a.docx, section "Café"]\n\n# Café\n\nTea & cake']],
  [
    "a.pptx",
    pptx("One &amp; all", "Smile", "Two"),
    ["[Source: a.pptx, slide 1]\n\nOne & all\n\nSpeaker's notes: Smile", "[Source: a.pptx, slide 2]\n\nTwo"],
  ],
  [
    "a.htm",
    "<script>no()</script><h1>Hours</h1><p>Nine to <b>five</b>",
    ['[Source: a.htm, section "Hours"]\n\n# Hours\n\nNine to **five**'],
  ],
  ["手引き.md", "\uFEFF# 東京\r\n\r\n本文\r\n", ['[Source: 手引き.md, section "東京"]\n\n# 東京\n\n本文']],
  ["a.txt", "---\nnot: front matter\n---\n", ["[Source: a.txt]\n\n---\nnot: front matter\n---"]],
  [
    "a.srt",
    "\uFEFF1\r\n01:02:03,000 --> 01:02:04,000\r\n<i>Hello</i>\r\nthere\r\n\r\n2\r\n01:02:05,000 --> 01:02:06,000\r\n42",
    ["[Source: a.srt, from 01:02:03]\n\nHello there\n42"],
  ],
  [
    "a.vtt",
    "WEBVTT\nKind: captions\n\n00:05.000 --> 00:06.000 align:start\n \n<v Ana>So<00:00:05.500><c> far</c>\n\n00:06.000 --> 00:07.000\nAna: So far\nQ&amp;A\n",
    ["[Source: a.vtt, from 00:00:05]\n\nAna: So far\nQ&A"],
  ],
])("%s is read with its places", async (name, content, expected) => {
  const { ingest, chunks } = await reader();
  expect((await ingest(upload(name, content))).body).toMatchObject({ name });
  expect(await chunks(name)).toEqual(expected);
});

test("a scan, a broken file and one past a limit are errors, and never documents", async () => {
  const { url, ingest } = await reader();
  const cases = [
    ["scan.pdf", pdf("", ""), 400, "run OCR"],
    ["cut.pdf", pdf("Text").slice(0, 90), 400, "cannot be read as PDF"],
    ["text.docx", "Not a zip", 400, "cannot be read as DOCX"],
    ["word.pptx", docx("Text"), 400, "no ppt/presentation.xml"],
    ["big.docx", docx(" ".repeat(13 * 2 ** 20)), 413, "Unzipped"],
    ["long.txt", "word ".repeat(900_000), 413, "4 MiB of text"],
    ["latin.txt", Buffer.from("café", "latin1"), 400, "save it as UTF-8"],
    ["blank.md", " \n", 400, "has no text"],
    ["times.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi\n\n2\nsoon --> later\nLost\n", 400, "Line 6"],
    ["sheet.xlsx", "PK", 400, "no format"],
  ];
  for (const [name, content, status, cause] of cases) {
    const { body, ...reply } = await ingest(upload(name, content));
    expect.soft([reply.status, body.error?.message], name).toEqual([status, expect.stringContaining(cause)]);
  }
  expect(await holdfast.list(`${url}/files?prefix=documents/`)).toEqual([]);
});

test("the same file again changes nothing, and another of its name needs `replace`", async () => {
  const { url, ingest, chunks } = await reader();
  const long = upload("a.txt", "word ".repeat(2000));
  expect((await ingest(long)).body).toEqual((await ingest(long)).body);
  expect((await ingest(upload("a.txt", "Short."))).status).toBe(409);
  await ingest({ ...upload("a.txt", "Short."), replace: true });
  expect(await chunks("a.txt")).toEqual(["[Source: a.txt]\n\nShort."]);
  expect((await http.delete(`${url}/documents/a.txt`)).status).toBe(200);
  expect((await http.delete(`${url}/documents/a.txt`)).status).toBe(404);
});

test("a URL on a private host is fetched only if the agent lists it, and an error page is no document", async () => {
  const page = { headers: { "content-type": "text/html; charset=latin1" }, body: Buffer.from("<p>Café</p>", "latin1") };
  const site = await holdfast.receiver(({ path }) => (path === "/menu" ? page : { status: 404, body: "Gone" }));
  const { agent, ingest, chunks } = await reader();
  const url = `${site.url}/menu`;
  expect((await ingest({ url })).status).toBe(403);
  expect(site.hits).toEqual([]);

  await agent.configure({ web_hosts: [new URL(url).host] });
  await ingest({ url, name: "menu" });
  expect(await chunks("menu")).toEqual([`[Source: ${url}]\n\nCafé`]);
  expect((await ingest({ url: `${site.url}/old.txt` })).body.error.message).toContain("answered 404");
});

test("a URL's signature is sent to its server and kept nowhere", async () => {
  const page = {
    headers: { "content-type": "text/html" },
    body: '<a href="#top">Up</a> <a href="">Again</a> <img alt="a" src="?">',
  };
  const site = await holdfast.receiver(({ path, query }) =>
    path === "/file" ? page : { status: 302, headers: { location: `/file?token=${query.Signature}` } },
  );
  const { url, ingest, chunks } = await reader({ web_hosts: [new URL(site.url).host] });
  const [first, second] = [
    (await ingest({ url: `${site.url}/get;jsessionid=s3cret?id=7&Signature=s3cret` })).body,
    (await ingest({ url: `${site.url}/get?id=7&k=s3cret2` })).body,
  ];

  expect(site.hits[0].query).toEqual({ id: "7", Signature: "s3cret" });
  expect([first.source, second.source]).toEqual(Array(2).fill(`${site.url}/get?id=7`));
  expect(first.name).not.toBe(second.name);
  const versions = await holdfast.list(`${url}/versions?path=documents/${first.name}/0001.md`);
  expect(JSON.stringify([first, second, await chunks(first.name), versions])).not.toContain("s3cret");
});

test("the command ingests standard input", async () => {
  const { agent } = await reader();
  const { stdout } = await holdfast.cli(["ingest", agent.name, "-", "--name", "note.md"], { stdin: "Hello." });
  expect(stdout).toBe("Ingested 1 chunk into documents/note.md/.\n");
});

test("chunks keep every character but white space, whole and in order, within their size", async () => {
  const piece = fc
    .tuple(fc.constantFrom("word ", "😀", "a😀", "。", "\n\n", "x"), fc.nat(3000))
    .map(([text, times]) => text.repeat(times));
  const passages = fc.array(
    fc.array(piece, { maxLength: 4 }).map((pieces) => ({ text: pieces.join(""), place: { unit: "section", at: "" } })),
    { maxLength: 4 },
  );
  const letters = (all) => all.map(({ text }) => text.replace(/\s/g, "")).join("");
  await fc.assert(
    fc.property(passages, (given) => {
      const chunks = toChunks(given);
      expect(letters(chunks)).toBe(letters(given));
      expect(chunks.every(({ text }) => text.length <= CHUNK_CHARS && text.isWellFormed())).toBe(true);
    }),
    { seed: 1, numRuns: 60 },
  );
});
