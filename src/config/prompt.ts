import type { AgentSpec } from "./agent-spec.ts";
import { fitIndex, INDEX_PATH, WIKI_INDEX_PATH } from "./index-format.ts";
import { fileNameOf, parseNote } from "./note.ts";
import { type Sources, sourcesUnder } from "./sources.ts";
import { normalizeText } from "./text/lines.ts";

export interface MemoryFile {
  path: string;
  text: string;
}

export interface PromptMemory {
  index: string | null;
  wikiIndex: string | null;
  pinned: MemoryFile[];
  recent: MemoryFile[];
  journal: MemoryFile | null;
}

/** Applies to pinned and to recent notes separately. */
export const NOTES_IN_PROMPT = 5;

/** No tokenizer fits every model. This is about right for Chinese and Japanese, and conservative for English. */
const BYTES_PER_MEMORY_TOKEN = 3;

/** The largest share of `memory_tokens` for each part. The index and the recent notes get the remainder. */
const SHARES = { secondBlock: 0.7, pinned: 0.3, wikiIndex: 0.15, journal: 0.1 };

/** For a section's heading and the rule before it. */
const SECTION_OVERHEAD_BYTES = 120;

const bytesOf = (text: string) => Buffer.byteLength(text);

export const tokensOf = (text: string): number => Math.ceil(bytesOf(text) / BYTES_PER_MEMORY_TOKEN);

const SEPARATOR = `\n\n${"═".repeat(27)}\n\n`;

function joinSections(sections: string[]): string {
  return sections.filter((text) => text !== "").join(SEPARATOR);
}

/** Empty if there is nothing to put under the heading. */
export function section(heading: string, text: string): string {
  return text.trim() === "" ? "" : `# ${heading}\n\n${text.trim()}`;
}

const FIRST_PERSONA_FILES = ["IDENTITY.md", "SOUL.md", "USER.md"];

/** The part of the prompt that changes only with the configuration. */
export function personaOf(instructions: string, sources: Sources): string {
  const named = (heading: string, folder = "") =>
    section(heading, sources.get(folder + heading.toLowerCase())?.text ?? "");
  const first = FIRST_PERSONA_FILES.map((file) => sources.get(`persona/${file.toLowerCase()}`));
  const others = sourcesUnder(sources, "persona/").filter((source) => !first.includes(source));
  const persona = [
    ...FIRST_PERSONA_FILES.map((file) => named(file, "persona/")),
    ...others.map(({ path, text }) => section(fileNameOf(path), text)),
  ];
  return joinSections([instructions, persona.filter(Boolean).join("\n\n"), named("goal.md"), named("tools.md")]);
}

/** The system prompt in up to three blocks, the most stable first, so that each can end at a cache break point. */
export function assemblePrompt(spec: AgentSpec, memory: PromptMemory): string[] {
  const blocks = [joinSections([spec.persona, skillsSection(spec)]), ...memoryBlocks(memory, spec.memory_tokens)];
  return blocks.filter((block) => block !== "");
}

/** At most `tokens` in total. The prompt's second block does not depend on the third, which changes more often. */
export function memoryBlocks(memory: PromptMemory, tokens: number): string[] {
  const budget = tokens * BYTES_PER_MEMORY_TOKEN;
  const share = (part: keyof typeof SHARES) => Math.floor(budget * SHARES[part]) - SECTION_OVERHEAD_BYTES;

  const pinned = notesSection("Pinned atomic notes", memory.pinned, share("pinned"));
  const wiki = section(WIKI_INDEX_PATH, truncate(memory.wikiIndex ?? "", share("wikiIndex"), WIKI_INDEX_PATH));
  const indexRoom = share("secondBlock") - bytesOf(joinSections([wiki, pinned]));
  const stable = joinSections([
    section(INDEX_PATH, fitIndex(normalizeText(memory.index ?? ""), indexRoom)),
    wiki,
    pinned,
  ]);

  const journal = journalSection(memory.journal, share("journal"));
  const recentRoom = budget - SECTION_OVERHEAD_BYTES - bytesOf(stable) - bytesOf(journal);
  return [stable, joinSections([notesSection("Recent atomic notes", memory.recent, recentRoom), journal])];
}

function skillsSection({ skills, builtin_tools }: AgentSpec): string {
  if (!builtin_tools.includes("load_skill")) return "";
  return section("Available skills", skills.map(({ name, description }) => `- **${name}**: ${description}`).join("\n"));
}

const NOTE_RULE = "\n\n---\n\n";
/** A smaller size would show little more than a note's fields. */
const MIN_NOTE_BYTES = 500;

/** The notes share the space evenly, and what a short note does not use goes to the longer ones. */
function notesSection(heading: string, files: MemoryFile[], room: number): string {
  const count = Math.min(NOTES_IN_PROMPT, Math.floor(room / MIN_NOTE_BYTES));
  const shown = files.slice(0, count).map((file) => ({ path: file.path, text: renderNote(file) }));
  let left = room;
  for (const [done, note] of shown.toSorted((a, b) => bytesOf(a.text) - bytesOf(b.text)).entries()) {
    note.text = truncate(note.text, Math.floor(left / (shown.length - done)) - NOTE_RULE.length, note.path);
    left -= bytesOf(note.text) + NOTE_RULE.length;
  }
  return section(heading, shown.flatMap(({ text }) => text || []).join(NOTE_RULE));
}

function renderNote({ path, text }: MemoryFile): string {
  const { name, type, confidence, lastSeen, body } = parseNote(path, text).note;
  const fields = [`name: ${name}`, `type: ${type}`, `confidence: ${confidence}`];
  if (lastSeen !== null) fields.push(`last_seen: ${lastSeen}`);
  return section(fileNameOf(path), `${fields.join("\n")}\n\n${body}`);
}

/** A journal is appended to, so its end is what is kept. */
function journalSection(journal: MemoryFile | null, room: number): string {
  if (journal === null) return "";
  const heading = `Journal — ${fileNameOf(journal.path).replace(/\.md$/i, "")}`;
  const notice = `[The start is left out. Read it in ${journal.path}.]\n`;
  const content = Buffer.from(normalizeText(journal.text).trim());
  const kept = room - bytesOf(section(heading, notice)) - 1;
  if (kept <= 0) return "";
  const tail = content
    .subarray(-kept)
    .toString()
    .replace(/^\uFFFD+/, "");
  return section("Recent journal", section(heading, content.length > kept ? notice + tail : tail));
}

function truncate(file: string, maxBytes: number, where: string): string {
  const content = normalizeText(file).trimEnd();
  if (bytesOf(content) <= maxBytes) return content;
  const notice = `\n[The rest is left out. Read it in ${where}.]`;
  if (bytesOf(notice) >= maxBytes) return "";
  const { read } = new TextEncoder().encodeInto(content, new Uint8Array(maxBytes - bytesOf(notice)));
  const lineEnd = content.lastIndexOf("\n", read);
  return content.slice(0, lineEnd > read / 2 ? lineEnd : read) + notice;
}
