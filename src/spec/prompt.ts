import type { AgentSpec } from "./agent-spec.ts";
import { generateIndex, INDEX_PATH, type ListedNote } from "./index-format.ts";
import { fileNameOf, parseNote } from "./note.ts";
import { plainText } from "./text/lines.ts";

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
  /** Makes up the index when there is none. */
  listed: ListedNote[];
}

/** Of pinned notes, and of recent ones. */
export const NOTES_IN_PROMPT = 5;

/** Memory grows with no one watching, and every call pays for the prompt. About four characters make a token. */
const MAX_CHARS = { index: 24_000, wikiIndex: 12_000, note: 6000, journal: 6000 };

const SEPARATOR = `\n\n${"═".repeat(27)}\n\n`;

export function joinSections(sections: string[]): string {
  return sections.filter((text) => text !== "").join(SEPARATOR);
}

/** Empty if there is nothing to put under the heading. */
export function section(heading: string, text: string): string {
  return text.trim() === "" ? "" : `# ${heading}\n\n${text.trim()}`;
}

/** The system prompt in up to three blocks, the most stable first, so that each can end at a cache break point. */
export function assemblePrompt(spec: AgentSpec, memory: PromptMemory): string[] {
  const blocks = [
    [spec.persona, skillsSection(spec)],
    [
      section(INDEX_PATH, indexText(memory)),
      section("wiki/INDEX.md", headOf(memory.wikiIndex ?? "", MAX_CHARS.wikiIndex, "wiki/INDEX.md")),
      notesSection("Pinned atomic notes", memory.pinned),
    ],
    [notesSection("Recent atomic notes", memory.recent), journalSection(memory.journal)],
  ];
  return blocks.map(joinSections).filter((block) => block !== "");
}

function skillsSection({ skills, builtin_tools }: AgentSpec): string {
  if (!builtin_tools.includes("load_skill")) return "";
  return section("Available skills", skills.map(({ name, description }) => `- **${name}**: ${description}`).join("\n"));
}

function indexText({ index, listed }: PromptMemory): string {
  if (index !== null) return headOf(index, MAX_CHARS.index, INDEX_PATH);
  return listed.length > 0 ? headOf(generateIndex(listed), MAX_CHARS.index, "the notes under memory/") : "";
}

function notesSection(heading: string, files: MemoryFile[]): string {
  return section(heading, files.slice(0, NOTES_IN_PROMPT).map(renderNote).join("\n\n---\n\n"));
}

function renderNote({ path, text }: MemoryFile): string {
  const { name, type, confidence, lastSeen, body } = parseNote(path, text).note;
  const fields = [`name: ${name}`, `type: ${type}`, `confidence: ${confidence}`];
  if (lastSeen !== null) fields.push(`last_seen: ${lastSeen}`);
  return section(fileNameOf(path), `${fields.join("\n")}\n\n${headOf(body, MAX_CHARS.note, path)}`);
}

/** A journal is appended to, so its end is what is kept. */
function journalSection(journal: MemoryFile | null): string {
  if (journal === null) return "";
  const whole = plainText(journal.text).trim();
  const tail = whole.slice(-MAX_CHARS.journal).toWellFormed();
  const text = whole.length > tail.length ? `[The start is left out. Read it in ${journal.path}.]\n${tail}` : whole;
  return section("Recent journal", section(`Journal — ${fileNameOf(journal.path).replace(/\.md$/i, "")}`, text));
}

function headOf(file: string, maxChars: number, where: string): string {
  const whole = plainText(file).trimEnd();
  if (whole.length <= maxChars) return whole;
  const lineEnd = whole.lastIndexOf("\n", maxChars);
  const head = whole.slice(0, lineEnd > maxChars / 2 ? lineEnd : maxChars).toWellFormed();
  return `${head}\n[The rest is left out. Read it in ${where}.]`;
}
