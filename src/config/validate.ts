import type { Diagnostic } from "../contract/agents.ts";
import { compileAgent } from "./compile.ts";
import type { AgentFormat } from "./format.ts";
import { parseNote } from "./note.ts";
import { isNote, isSource } from "./paths.ts";
import { sizeProblem, sourceProblem } from "./sources.ts";

/** The diagnostics that committing the folder would give, except those that depend on providers and prices. */
export function validateFolder(format: AgentFormat, name: string, files: ReadonlyMap<string, Buffer>): Diagnostic[] {
  const sources = [...files].filter(([path]) => isSource(path));
  const unreadable = sources.flatMap(([path, bytes]): Diagnostic[] => {
    const message = sourceProblem(bytes);
    return message ? [{ severity: "error", path, line: 1, message }] : [];
  });
  if (unreadable.length > 0) return unreadable;

  const texts = new Map(sources.map(([path, bytes]) => [path, bytes.toString()]));
  const message = sizeProblem(texts);
  if (message) return [{ severity: "error", path: "agent.yaml", message }];

  const notes = [...files].filter(([path]) => isNote(path));

  return [
    ...compileAgent(format, { name, files: texts }).diagnostics,
    ...format.extensions.flatMap((extension) => extension.validateFiles?.(files) ?? []),
    ...notes.flatMap(([path, bytes]) => parseNote(path, bytes.toString()).diagnostics),
  ];
}
