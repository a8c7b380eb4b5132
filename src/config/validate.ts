import type { Diagnostic } from "../contract/agents.ts";
import { isEvalFile, readSuite } from "../features/evals/suite.ts";
import { compileAgent } from "./compile.ts";
import { parseNote } from "./note.ts";
import { isNote, isSource } from "./paths.ts";
import { sizeProblem, sourceProblem } from "./sources.ts";

/** What a commit of the whole folder would say, but for what depends on the deployment: providers and prices. And what an eval would. */
export function validateFolder(name: string, files: ReadonlyMap<string, Buffer>): Diagnostic[] {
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
  const evals = [...files].filter(([path]) => isEvalFile(path));
  return [
    ...compileAgent({ name, files: texts }).diagnostics,
    ...readSuite(new Map(evals.map(([path, bytes]) => [path, bytes.toString()]))).diagnostics,
    ...notes.flatMap(([path, bytes]) => parseNote(path, bytes.toString()).diagnostics),
  ];
}
