import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readFolder } from "../../src/cli/push/read-folder.ts";

const EXAMPLES = join(import.meta.dirname, "../../examples");

export const exampleFile = (path) => readFileSync(join(EXAMPLES, path), "utf8");

/** Commits a folder of examples/ under its own name, with each URL's origin in agent.yaml replaced by `origin`. */
export function pushExample(holdfast, name, origin = "") {
  const files = Object.fromEntries(
    [...readFolder(join(EXAMPLES, name)).files].map(([path, bytes]) => [path, String(bytes)]),
  );
  return holdfast.commit(name, { ...files, "agent.yaml": files["agent.yaml"].replace(/https:\/\/[^/]+/g, origin) });
}
