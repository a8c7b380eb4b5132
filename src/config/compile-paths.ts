import type { AgentSpec } from "./agent-spec.ts";
import { type CompileContext, choose } from "./format.ts";
import { INDEX_PATH } from "./index-format.ts";
import type { ListedPath, ToolsFile } from "./markdown/tools.ts";
import { isProtected, mayWrite, toPrefix } from "./paths.ts";
import { type Placed, quote } from "./report.ts";

const DEFAULT_WRITE_PATHS = ["memory/", "workspace/", "journal/", "wiki/", "output/"];
/** The folders whose contents can appear in a later run's prompt. */
const MEMORY_PATHS = ["memory/", "journal/", "wiki/"];

type Paths = Pick<AgentSpec, "write_paths" | "read_only_paths">;

export function compilePaths(context: CompileContext, toolsFile: ToolsFile, offersCapture: boolean): Paths {
  const { keys, file, report } = context;

  function prefixes(key: keyof Paths, fromMarkdown: Placed<ListedPath[]> | undefined): Placed<string[]> | undefined {
    const fromYaml = keys[key]?.map((written, index) => ({
      value: { written, prefix: toPrefix(written) },
      at: file.at(key, index),
    }));
    const choice = choose(context, key, fromYaml, fromMarkdown);
    return choice && { value: usable(key, choice.value, fromYaml !== undefined), at: choice.at };
  }

  function usable(key: keyof Paths, listed: ListedPath[], isFromYaml: boolean): string[] {
    const kept = listed.flatMap(({ value: { written, prefix }, at }) => {
      if (prefix === null) {
        // In agent.yaml, `/memory/` was almost certainly meant to protect `memory/`.
        const flag = isFromYaml && key === "read_only_paths" ? report.error : report.warn;
        const remedy = "write a path inside it, such as memory/";
        flag(at, `${quote(written)} is outside the agent's folder and has no effect; ${remedy}`);
      } else if (/[*?<>{}]/.test(prefix)) {
        const flag = key === "read_only_paths" ? report.error : report.warn;
        flag(at, `${quote(written)} is a pattern, which matches nothing here; name a folder or a file`);
      } else if (key === "write_paths" && isProtected(prefix)) {
        report.warn(at, `An agent never writes ${quote(prefix)}, which defines it; remove this path`);
      } else return [prefix];
      return [];
    });
    return [...new Set(kept)];
  }

  const write = prefixes("write_paths", toolsFile.writePaths);
  const readOnly = prefixes("read_only_paths", toolsFile.readOnlyPaths);
  const inherited = usable("read_only_paths", toolsFile.inheritedReadOnlyPaths ?? [], false);
  const frozen = keys.memory === "read_only" ? MEMORY_PATHS : [];
  const paths = {
    write_paths: write?.value ?? DEFAULT_WRITE_PATHS,
    read_only_paths: [...new Set([...inherited, ...(readOnly?.value ?? []), ...frozen])],
  };

  const cause = mayWrite({ ...paths, read_only_paths: [] }, INDEX_PATH) ? readOnly : write;
  if (offersCapture && cause && !mayWrite(paths, INDEX_PATH)) {
    report.warn(
      cause.at,
      "The agent cannot write memory/, so every capture will fail; allow it, or disable atomic_capture",
    );
  }
  return paths;
}
