import { type Compiled, compileAgent } from "../config/compile.ts";
import { isSource } from "../config/paths.ts";
import { agentFormat } from "../worker/compiler.ts";
import type { Files } from "./push/read-folder.ts";

/** Compiles a folder on this machine, as a commit would. */
export function compileFiles(name: string, files: Files): Compiled {
  const sources = [...files].filter(([path]) => isSource(path));
  return compileAgent(agentFormat, { name, files: new Map(sources.map(([path, bytes]) => [path, bytes.toString()])) });
}
