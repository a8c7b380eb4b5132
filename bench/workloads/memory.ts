import { generateIndex } from "../../src/config/index-format.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { compare, type Side } from "../compare.ts";
import { figure, type Growth, growthReport, median, type Workload } from "../report.ts";
import { type Rig, startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";
import { timedPost } from "../timed-post.ts";

const TYPES = ["user", "feedback", "project", "decision", "reference"];
const WORDS_A_NOTE = 80;
const VOCABULARY = 5000;
const RARE = "quokka";
const COMMON = "harbour";

/** Its words are scattered over the vocabulary, the same in every run. One note in all has RARE, and half COMMON. */
function noteOf(number: number) {
  const word = (position: number) => `w${((number * 7919 + position * position * 31) % VOCABULARY).toString(36)}`;
  const words = Array.from({ length: WORDS_A_NOTE }, (_, position) => word(position));
  const [type = "", name, description] = [TYPES[number % TYPES.length], `Note ${number}`, words.slice(0, 10).join(" ")];
  const body = [...words, number === 0 ? RARE : "", number % 2 === 0 ? COMMON : ""].join(" ");
  const text = `---\nname: ${name}\ndescription: ${description}\ntype: ${type}\nlast_seen: 2026-01-01\n---\n${body}\n`;
  return { path: `memory/${type}_${number}.md`, name, description, type, text };
}

async function addAgent(rig: Rig, size: number): Promise<Record<string, Side>> {
  const agent = `notes-${size}`;
  const params = { agent };
  const commit = (files: Record<string, string>) =>
    rig.admin.request("POST /v1/agents/{agent}/commits", { params, body: { files } });
  await rig.addAgent(agent);
  const notes = Array.from({ length: size }, (_, number) => noteOf(number));
  for (let start = 0; start < size; start += LIMITS.commitFiles)
    await commit(
      Object.fromEntries(notes.slice(start, start + LIMITS.commitFiles).map(({ path, text }) => [path, text])),
    );
  await commit({ "memory/INDEX.md": generateIndex(notes) });

  let id = "";
  let edits = 0;
  const run: Side = {
    async sample() {
      const request = {
        headers: { authorization: `Bearer ${rig.token}` },
        body: JSON.stringify({ input: PROMPTS.answer }),
      };
      const { ms, text } = await timedPost(`${rig.url}/v1/agents/${agent}/runs`, request);
      const reply = JSON.parse(text);
      if (reply.status !== "succeeded") throw new Error(`A run did not succeed: ${text}`);
      id = reply.id;
      return { ms };
    },
    settle: () => rig.booked({ agent, id, status: "succeeded" }),
  };
  const search = (q: string, expected: number): Side => ({
    async sample() {
      const startedAt = performance.now();
      const { items } = await rig.admin.request("GET /v1/agents/{agent}/search", {
        params,
        query: { q, in: "memory", limit: 10 },
      });
      if (items.length !== expected) throw new Error(`${q} gave ${items.length} hits, not ${expected}.`);
      return { ms: performance.now() - startedAt };
    },
  });
  return {
    run,
    run_after_write: { ...run, prepare: () => commit({ "memory/latest.md": `Edit ${edits++}.` }) },
    rare_word: search(RARE, 1),
    common_word: search(COMMON, 10),
  };
}

const LABELS = {
  run: "A run of one turn",
  run_after_write: "The same, just after a note has changed",
  rare_word: "Search for a word that one note holds",
  common_word: "Search for a word that half of them hold",
};

export const memory: Workload = async ({ quick }) => {
  await using rig = await startRig();
  const [few, many] = quick ? [200, 2000] : [1000, 10_000];
  const plan = quick ? { warmUp: 10, rounds: 2, block: 10 } : { warmUp: 50, rounds: 5, block: 30 };
  const agents = [await addAgent(rig, few), await addAgent(rig, many)];

  const rows: Growth[] = [];
  for (const [key, label] of Object.entries(LABELS)) {
    const measured = await compare(
      agents.flatMap((sides) => sides[key] ?? []),
      plan,
    );
    const [fewMs = 0, manyMs = 0] = measured.map(({ timings }) => median(timings.map(({ ms }) => ms)));
    rows.push({ key, label, fewMs, manyMs });
  }
  return growthReport({
    title: "Ten times the notes",
    heading: [`Median of ${plan.rounds * plan.block}`, `${figure(few)} notes`, `${figure(many)} notes`],
    rows,
  });
};
