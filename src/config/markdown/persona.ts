import { fileNameOf } from "../note.ts";
import { joinSections, section } from "../prompt.ts";
import { type Sources, sourcesUnder } from "../sources.ts";

const FIRST = ["IDENTITY.md", "SOUL.md", "USER.md"];

/** The part of the prompt that changes only with the configuration. */
export function personaOf(instructions: string, sources: Sources): string {
  const named = (heading: string, folder = "") =>
    section(heading, sources.get(folder + heading.toLowerCase())?.text ?? "");
  const first = FIRST.map((file) => sources.get(`persona/${file.toLowerCase()}`));
  const others = sourcesUnder(sources, "persona/").filter((source) => !first.includes(source));
  const persona = [
    ...FIRST.map((file) => named(file, "persona/")),
    ...others.map(({ path, text }) => section(fileNameOf(path), text)),
  ];
  return joinSections([instructions, persona.filter(Boolean).join("\n\n"), named("goal.md"), named("tools.md")]);
}
