import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fromIndexed, toPassages } from "../../../src/core/files/search/words.ts";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";
import { keeperOf, note } from "./support.ts";

const holdfast = await sharedHoldfast();

const TEXTS = {
  stem: "She was running to the stations.",
  tokyo: "来週は東京へ出張します。iPhoneを持参。",
  kyoto: "京都の紅葉とコーヒー",
  beijing: "我住在北京市朝阳区",
  seoul: "서울에서 만나요",
  thai: "ฉันชอบกินข้าวผัดมาก",
  hindi: "मुझे चाय पसंद है",
  accents: "Cre\u0300me bru\u0302le\u0301e, ﬁnally, at 20°C",
  moscow: "Поезд в МОСКВУ 🐝",
};
const library = await keeperOf(
  holdfast,
  {},
  Object.fromEntries(Object.entries(TEXTS).map(([stem, text]) => [`memory/${stem}.md`, note("N", text)])),
);

test.each([
  ["runs station", "stem"],
  ["Where is the station?", "stem"],
  ["東京", "tokyo"],
  ["張", "tokyo"],
  ["東京に行く予定は？", "tokyo"],
  ["ＩＰＨＯＮＥ", "tokyo"],
  ["ｺｰﾋｰ", "kyoto"],
  ["北京", "beijing"],
  ["서울", "seoul"],
  ["ข้าวผัด", "thai"],
  ["चाय", "hindi"],
  ["creme", "accents"],
  ["BRÛLÉE", "accents"],
  ["finally", "accents"],
  ["20", "accents"],
  ["москву", "moscow"],
  ["🐝", "moscow"],
])("%s finds only the note that has it", async (query, stem) => {
  const snippet = TEXTS[stem].normalize("NFKC");
  expect(await library.search(query)).toMatchObject([{ path: `memory/${stem}.md`, in: "memory", snippet }]);
});

test("any string is a legal query, and none is syntax", async () => {
  const unit = fc.constantFrom(..."\"'*^:(){}+-,.\\%_\0\u001f\u0301 東é", " AND ", " NOT ", "NEAR(", "title:", "🐝");
  const queries = [
    ...(await fc.sample(fc.string({ unit }), { seed: 1, numRuns: 25 })),
    "",
    "東".repeat(900),
    "w ".repeat(3000),
  ];
  for (const q of queries) expect(await library.search(q), q).toBeInstanceOf(Array);
  expect(await library.found("stations NOT running")).toEqual(["memory/stem.md"]);
  expect(await library.found("sta*")).toEqual([]);
});

test("cutting a text into passages loses nothing", async () => {
  const piece = fc.tuple(fc.constantFrom("word ", "東京", "🐝", "x"), fc.nat(5000)).map(([text, n]) => text.repeat(n));
  const property = fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
    const text = pieces.join("").trim();
    expect(toPassages(text).map(fromIndexed).join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test("hits come best first, one for each file, in pages, and follow the files", async () => {
  const agent = await keeperOf(
    holdfast,
    {},
    {
      "memory/old.md": note("Canoe", "A canoe.", { superseded_by: "new.md" }),
      "memory/new.md": note("Canoe", "A canoe."),
      "wiki/long.md": `${"Water and more water. ".repeat(2000)} The canoe leaks. ${"More water. ".repeat(2000)} canoe`,
      "memory/broken.md": "---\r\nname: a: b: [\r\nunclosed kayak",
      "memory/INDEX.md": "- [Canoe](new.md)",
      "workspace/draft.md": "canoe",
    },
  );
  const hits = await agent.search("canoe");
  expect(hits.map(({ path }) => path).toSorted()).toEqual(["memory/new.md", "memory/old.md", "wiki/long.md"]);
  expect(hits[0]).toMatchObject({ path: "memory/new.md", status: "live" });
  expect(hits.find(({ path }) => path === "wiki/long.md").snippet).toMatch(/^….{0,400}canoe/);
  const { next_cursor } = (await holdfast.http.get(`${agent.base}/search?q=canoe&limit=2`)).body;
  expect(await agent.search("canoe", { cursor: next_cursor })).toEqual(hits.slice(2));
  expect(await agent.found("kayak")).toEqual(["memory/broken.md"]);

  await agent.commit({ "memory/old.md": null, "wiki/long.md": null, "memory/new.md": note("Raft", "A raft.") });
  expect([await agent.found("canoe"), await agent.found("raft")]).toEqual([[], ["memory/new.md"]]);
});

test("a document's hit cites file and page, and the model is kept from what it may not read", async () => {
  const agent = await keeperOf(
    holdfast,
    { deny: [{ tool: "read_file", when: { path: "wiki/pay.md" } }] },
    {
      "documents/manual/0003.md":
        "---\nsource: manual.pdf\npage: 7\n---\n[Source: manual.pdf, page 7]\nBleed the valve.",
      "wiki/pay.md": "The valve costs a fortune.",
    },
  );
  const hit = { path: "documents/manual/0003.md", source: "manual.pdf", page: 7, snippet: "Bleed the valve." };
  expect(await agent.search("valves", { in: "documents" })).toMatchObject([hit]);
  const { results } = await agent.act([["search_memory", { query: "valve" }]]);
  expect(results).toEqual(["documents/manual/0003.md (manual.pdf, page 7)\nBleed the valve."]);
});

test("a run can be found as soon as it has ended, in whatever order runs end", async () => {
  const slow = gate();
  const agent = await keeperOf(holdfast, { max_concurrent_runs: 2 });
  agent.reply(({ input }) => (input.includes("tortoise") ? { text: "Lettuce.", hold: slow.wait() } : "Carrots."));
  const first = await agent.start("Feed the tortoise");
  const second = await agent.run("Feed the hare", { session: "hutch" });
  const hit = { run_id: second.id, session: "hutch", snippet: "Feed the hare → Carrots." };
  expect(await agent.search("feeding", { in: "sessions" })).toMatchObject([hit]);
  slow.open();
  await holdfast.ended(first);
  expect(await agent.found("lettuce")).toEqual([first.id]);
});

test("a run finds only its own session's conversations, unless the agent searches all", async () => {
  const agent = await keeperOf(holdfast);
  await agent.run("My locker is amber", { session: "ann" });
  await agent.run("My locker is beige");
  const coloursFrom = async (session) => {
    const { results } = await agent.act([["search_memory", { query: "locker" }]], { session });
    return (results[0].match(/amber|beige/g) ?? []).toSorted();
  };

  expect([await coloursFrom("ann"), await coloursFrom("bob"), await coloursFrom()]).toEqual([["amber"], [], []]);
  expect(await agent.search("locker", { session: "bob" })).toEqual([]);
  expect(await agent.search("locker")).toHaveLength(2);

  await agent.configure({ search_sessions: "all" });
  expect(await coloursFrom("bob")).toEqual(["amber", "beige"]);
  await agent.configure({ search_sessions: "all", memory: "per_session" });
  expect(await coloursFrom("cy")).toEqual([]);
});

test("an agent made again under the same name finds nothing of the old one", async () => {
  const agent = await keeperOf(holdfast, {}, { "memory/a.md": "walrus" });
  await agent.run("walrus");
  expect(await agent.found("walrus")).toHaveLength(2);
  await holdfast.http.delete(agent.base);
  await agent.configure({});
  const run = await agent.run("walrus");
  expect(await agent.found("walrus")).toEqual([run.id]);
});
