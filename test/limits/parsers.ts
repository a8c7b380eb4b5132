// Each of Holdfast's own parsers, with a valid sample input.

import { z } from "zod";
import { readLog } from "../../src/cli/import/log.ts";
import { compileAgent } from "../../src/config/compile.ts";
import { matchesGlob } from "../../src/config/glob.ts";
import { fitIndex, mentionedPaths, withoutEntries } from "../../src/config/index-format.ts";
import { parseNote } from "../../src/config/note.ts";
import { isProtected, toPrefix } from "../../src/config/paths.ts";
import { renderTemplate, secretNames, secretProblem, templateProblem } from "../../src/config/templates.ts";
import { editFrontMatter, readFrontMatter } from "../../src/config/text/front-matter.ts";
import { Attachments } from "../../src/contract/attachments.ts";
import { findFencedCaptures } from "../../src/core/files/capture.ts";
import { pathProblem } from "../../src/core/files/changes.ts";
import { toMatch, toPassages } from "../../src/core/files/search/words.ts";
import { positionOf } from "../../src/core/http/event-stream.ts";
import { citesSources } from "../../src/core/runs/batches/helper-request.ts";
import { readStructured } from "../../src/core/runs/loop/structured.ts";
import { hideSecrets } from "../../src/core/tools/secrets.ts";
import { toChunks } from "../../src/features/documents/chunks.ts";
import { extract } from "../../src/features/documents/extract.ts";
import { authenticationProblem } from "../../src/features/email/authentication.ts";
import { readBody, readHead } from "../../src/features/email/read.ts";
import { autoReplyReason } from "../../src/features/email/screen.ts";
import { readSuite } from "../../src/features/evals/suite.ts";
import { parseDateTime, parseDuration } from "../../src/features/schedules/times.ts";
import { readPayload } from "../../src/features/webhooks/payload.ts";
import { verifySignature } from "../../src/features/webhooks/signatures.ts";
import { parseTextCalls } from "../../src/models/text-tools/parse.ts";
import { ownerOf } from "../../src/storage/ids.ts";
import { readCursor } from "../../src/storage/paging.ts";
import { agentFormat } from "../../src/worker/compiler.ts";

const lines = (...all) => `${all.join("\n")}\n`;
const fence = (tag, ...inside) => [`\`\`\`${tag}`, ...inside, "```"].join("\n");
const SECRET = "$".concat("{secrets.KEY}");
const MODEL = "model: claude-haiku-4-5\n";

const inFolder =
  (path, yaml = MODEL) =>
  (text) =>
    compileAgent(agentFormat, { name: "ada", files: new Map(Object.entries({ "agent.yaml": yaml, [path]: text })) });

const asDocument = (format) => async (text) =>
  toChunks(await extract({ source: "file", format, bytes: Buffer.from(text) }));

const signed = (scheme, header, others) => (text) =>
  verifySignature(scheme, {
    secrets: ["whsec_c2VjcmV0"],
    headers: { ...others, [header]: text },
    body: Buffer.from("{}"),
    now: 0,
  });

const NOTE = lines(
  "---",
  'name: "Tea: green"',
  "type: user",
  "tags: [a, b]",
  "sources:\n  - chat",
  "last_seen: 2027-01-02",
  "---",
  "",
  "Likes tea.",
);

/** These give the same result however an editor has saved them. */
export const FILES = {
  "agent.yaml": [
    MODEL +
      lines(
        "instructions: |\n  Be brief.",
        "budget: {daily_usd: &cap 1, monthly_usd: *cap}",
        "ask: [{tool: post, when: {to: {matches: '*@a.b'}}}]",
        `http_tools:\n  post: {description: Posts, url: "https://a.b/?k=${SECRET}", input_schema: {type: object}}`,
        "schedules:\n  a: {cron: '0 7 * * 1-5', input: Go}\n  b: {every: 1h30m, input: Go}",
      ),
    inFolder("agent.yaml"),
  ],
  "model.md": [
    lines(
      "## Default model\n**claude-haiku-4-5**",
      "## Fallback\n- `openai/gpt-4o-mini`",
      "Max output: 4,000 tokens",
      fence("yaml", "cost_guardrails:", "  enabled: true", "  daily_cap_usd: 2"),
    ),
    inFolder("model.md", "description: A vault"),
  ],
  "tools.md": [
    lines(
      "# Tools — ada",
      "## Write paths\n- `~/agents/ada/memory/` — notes\n- **wiki/** (pages)",
      "## Read-only paths\n- raw/",
      "## Tool classification\n- write_file: high_risk",
    ),
    inFolder("tools.md"),
  ],
  "roster.md": [lines("## Delegate to", "- scout — finds things", "  - well", "1. `clerk`"), inFolder("roster.md")],
  "mcp.md": [lines("## clock", "- Command: npx"), inFolder("mcp.md")],
  "goal.md": [
    lines(
      "---",
      "intent: Ship",
      "sub_goals:",
      "  - {id: 1, label: Write}",
      "  - {id: 2, label: Send, blocked_by: 1}",
      "---",
    ),
    inFolder("goal.md", `${MODEL}schedules: {daily: {every: 1d, goal: true}}`),
  ],
  "a skill": [
    lines("---", "name: tea", "description: Brews", "triggers: tea, 茶", "---", "Boil."),
    inFolder("skills/tea/SKILL.md"),
  ],
  "an eval's case": [
    lines("---", "test_id: a", "---", "## Input (plain)", "> Hi", "## Assertions", fence("yaml", "contains: Hello")),
    (text) => readSuite(new Map([["evals/golden/a.md", text]])),
  ],
  "a note": [NOTE, (text) => parseNote("memory/tea.md", text)],
  "front matter that is edited": [NOTE, (text) => readFrontMatter(editFrontMatter(text, { pinned: true })).fields],
  "a fenced capture": [lines("Noted.", fence("atomic_capture", '{"name": "Tea"}')), findFencedCaptures],
  "an index": [
    lines("## Reference", "- [Tea](./tea.md) — see [[milk]] and sugar.md", "* **[A](<a%20b.md>)**"),
    (text) => [text, withoutEntries(text, ["memory/tea.md"]), fitIndex(text, 1000)].map(mentionedPaths),
  ],
  "a vault's log": [
    lines('{"ts": "2027-01-02 03:04:05+0100", "run_id": "a", "status": "ok", "cost_usd": 0.1}'),
    (text) => readLog("ada", new Map([["log/a.jsonl", Buffer.from(text)]])),
  ],
  "a Markdown document": [lines("Before.", "# One", fence("", "# no heading"), "## Two"), asDocument("md")],
  subtitles: [
    lines("WEBVTT", "", "00:01.000 --> 00:02.000", "<v Ada>Hello <00:01.500>{\\an8}there", "and here"),
    asDocument("vtt"),
  ],
};

const tools = [{ name: "look", inputSchema: { properties: { word: { type: "string" } } } }];

export const VALUES = {
  "a template": [
    `{{trigger.a.0 || session}} ${SECRET}`,
    (text) => [
      templateProblem(text),
      secretProblem(text),
      secretNames(text),
      renderTemplate(text, { trigger: { a: [1] } }, { required: true }),
    ],
  ],
  "a cursor": [
    '[1,"ada.1"]',
    (text) => readCursor(Buffer.from(text).toString("base64url"), z.tuple([z.int(), z.string()])),
  ],
  "an id": ["ada.0123", ownerOf],
  "an event's id": ["12", positionOf],
  "a path": ["./wiki/a b/*/c.md", (text) => [pathProblem(text), toPrefix(text), isProtected(text)]],
  "a glob": ["a*b*", (text) => matchesGlob(text, text)],
  "a duration": ["1d 2h3m", parseDuration],
  "a date and time": ["2027-01-02 03:04:05.6+01:00", parseDateTime],
  "a search": ['what is "green tea" OR 緑茶*', (text) => [toMatch(text), toPassages(text)]],
  "an attachment": ["aGk=", (base64) => Attachments.safeParse([{ media_type: "image/png", base64 }]).success],
  "a Standard Webhooks signature": [
    "v1,YQ== v1,Yg==",
    signed("standard", "webhook-signature", { "webhook-id": "a", "webhook-timestamp": "1" }),
  ],
  "a Standard Webhooks timestamp": [
    "17",
    signed("standard", "webhook-timestamp", { "webhook-id": "a", "webhook-signature": "v1,YQ==" }),
  ],
  "GitHub's signature": ["sha256=ab", signed("github", "x-hub-signature-256")],
  "Stripe's signature": ["t=1,v1=ab, v0=cd", signed("stripe", "stripe-signature")],
  "Slack's signature": ["v0=ab", signed("slack", "x-slack-signature", { "x-slack-request-timestamp": "1" })],
  "a webhook's JSON": [
    '{"token": "a", "id": [12345678901234567890]}',
    (text) => readPayload("slack", "application/json", Buffer.from(text)),
  ],
  "a webhook's form": [
    "a=1&a=%7B&b=",
    (text) => readPayload("slack", "application/x-www-form-urlencoded", Buffer.from(text)),
  ],
  "a mail": [
    lines(
      "Authentication-Results: mx.cloudflare.net; dkim=pass header.d=a.b; spf=pass (as said); dmarc=none",
      'From: "Ada" <ada@a.b>\nTo: all: b@a.b, c@a.b;\nSubject: =?utf-8?q?Tea?=\nReferences: <1@a.b> <2@a.b>',
      "Content-Type: text/html\n\n<p>Hello</p>",
    ),
    async (text) => {
      const head = await readHead(Buffer.from(text), { from: "ada@a.b", to: "desk@c.d" });
      return [authenticationProblem(head.headers, "a.b"), autoReplyReason(head), await readBody(Buffer.from(text))];
    },
  ],
  "tool calls in text": [
    lines(
      '<tool_call>{"name": "look", "arguments": {}}</tool_call>',
      "<function=look><parameter=word>\ntea\n</parameter></function>",
      fence("json", '[{"name": "look", "arguments": {"word": "a"}}]'),
    ),
    (text) => parseTextCalls(text, { format: "auto", tools }),
  ],
  "a structured answer": [fence("json", '{"a": [1]}'), (text) => readStructured(text, { type: "object" })],
  "a helper's citations": ["According to it [memo, p. 3].", (text) => citesSources(text, ["wiki/plan.md"])],
  "an echo of a secret": ["key=a%2Fb&#0047;c", (text) => hideSecrets(text, new Map([["KEY", "a/b/c"]]))],
};
