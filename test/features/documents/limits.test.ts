import { brotliCompressSync, deflateSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { convertHtml } from "../../../src/core/files/formats/html.ts";
import { startHoldfast } from "../../support/holdfast.ts";
import { docxOf, pdf, upload, zip } from "./files.ts";

vi.stubEnv("MINIFLARE_WORKERD_V8_FLAGS", "--max-old-space-size=128");
const holdfast = await startHoldfast();
vi.unstubAllEnvs();
const agent = await holdfast.agent();
const url = `/v1/agents/${agent.name}`;
const ingest = (name, content) => holdfast.http.post(`${url}/documents`, upload(name, content));

const HELLO = "BT /F1 12 Tf 72 720 Td (Hello) Tj ET";
const spaced = (megabytes) => deflateSync(HELLO.padEnd(megabytes * 1e6));
const pdfOf = (...pages) => Buffer.from(pdf(...pages), "latin1");
const INFLATING = pdfOf({ filter: "/FlateDecode", bytes: spaced(50) });
const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
const CUE = "1\n00:00:01,000 --> 00:00:02,000\n";

test.each([
  ["inflating.pdf", INFLATING, "unpacks"],
  ["twice.pdf", pdfOf({ filter: "/FlateDecode /FlateDecode", bytes: deflateSync(spaced(50)) }), "unpacks"],
  ["pages.pdf", pdfOf(...Array(20).fill({ filter: "/FlateDecode", bytes: spaced(1) })), "unpacks"],
  ["brotli.pdf", pdfOf({ filter: "/BrotliDecode", bytes: brotliCompressSync(HELLO) }), "safely"],
  ["states.pdf", pdfOf({ bytes: Buffer.from("q ".repeat(50_000)) }), "safely"],
  ["comments.docx", docxOf(paragraph("<!---->".repeat(300_000))), "A paragraph or row"],
  ["empty.docx", docxOf("<w:p/>".repeat(1_600_000)), "XML nodes"],
  ["deep.docx", docxOf("<w:p>".repeat(100_000)), "nested"],
  ["lines.md", "a\n".repeat(5_000_000), "4 MiB"],
  ["headings.md", "#\n".repeat(200_000), "sections"],
  ["quotes.html", "<blockquote>".repeat(200) + "<p>a</p>".repeat(50_000), "4 MiB"],
  ["many.srt", `${CUE}a\n\n`.repeat(60_000), "lines"],
  ["tags.srt", `${CUE}${"<b>\n".repeat(50_000)}`, "A cue"],
])("%s is refused within an isolate's memory", async (name, content, cause) => {
  const { status, body } = await ingest(name, content);
  expect([status, body.error?.message]).toEqual([413, expect.stringContaining(cause)]);
});

test("a compressed PDF is read, and one that inflates too far is refused as an attachment too", async () => {
  expect((await ingest("small.pdf", pdfOf({ filter: "/FlateDecode", bytes: spaced(1) }))).status).toBe(201);
  const attachments = [{ media_type: "application/pdf", base64: INFLATING.toString("base64") }];
  const { status, body } = await holdfast.http.post(`${url}/runs`, { input: "Read it.", attachments });
  expect([status, body.error.message]).toEqual([413, expect.stringContaining("unpacks")]);
});

test("a long Word file is read in pieces, and loses no paragraph or row", async () => {
  const numbers = Array.from({ length: 14_000 }, (_, index) => index);
  const rows = numbers.slice(8000).map((number) => `<w:tr><w:tc>${paragraph(`n${number}`)}</w:tc></w:tr>`);
  const paragraphs = numbers.slice(0, 8000).map((number) => paragraph(`n${number}`));
  const { status } = await ingest("long.docx", docxOf(`${paragraphs.join("")}<w:tbl>${rows.join("")}</w:tbl>`));
  expect(status).toBe(201);

  const chunks = await holdfast.list(`${url}/files?prefix=documents/long.docx/0`);
  const text = (await Promise.all(chunks.map(({ path }) => agent.file(path)))).join("");
  expect(text.match(/(?<=\bn)\d+/g).map(Number)).toEqual(numbers);
});

test("a slide that is listed many times is read once", async () => {
  const deck = zip({
    "ppt/presentation.xml": '<p:sldId r:id="a"/>'.repeat(500),
    "ppt/_rels/presentation.xml.rels": '<Relationship Id="a" Target="a.xml"/>',
    "ppt/a.xml": "<a:p><a:r><a:t>Once</a:t></a:r></a:p>",
  });
  expect((await ingest("same.pptx", deck)).body).toMatchObject({ chunks: 1 });
});

test("HTML keeps a long text whole, does not count its scripts, and says where it is cut", () => {
  const text = "word ".repeat(40_000).trim();
  expect(convertHtml(`<p>${text}`)).toEqual({ markdown: text, isCut: false });
  expect(convertHtml(`<script>${"a;".repeat(3_500_000)}</script><p>Hi`)).toEqual({ markdown: "Hi", isCut: false });
  const lines = `${"<ul><li>".repeat(200)}<pre>${"a\n".repeat(30_000)}</pre>`;
  expect(convertHtml(`<p>Start</p>${lines}<p>End`)).toEqual({
    markdown: expect.not.stringContaining("End"),
    isCut: true,
  });
});
