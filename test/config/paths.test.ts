import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchesGlob } from "../../src/config/glob.ts";
import { isNote, isProtected, isSource, mayWrite } from "../../src/config/paths.ts";

test("sources are known under any likely spelling", () => {
  const sources = ["agent.yml", "Model.md", "tools.md.txt", "Persona/Soul.MD", "skills/a/skill.md", "scripted/a.yml"];
  expect(sources.filter(isSource)).toEqual(sources);
  expect(["README.md", "AGENTS.md", "wiki/model.md", "skills/a/notes.md"].filter(isSource)).toEqual([]);
});

test("an agent that may write everywhere still cannot write what defines it", () => {
  const own = ["AGENT.YAML", "judges.md", "Persona/deep/x.txt", "skills/a/x.py", "scripted/x", "Evals/rubric.md"];
  expect(own.filter(isProtected)).toEqual(own);
  const writable = [...own, "notes.md"].filter((path) => mayWrite({ write_paths: [""], read_only_paths: [] }, path));
  expect(writable).toEqual(["notes.md"]);
});

test("read-only beats write, in any letter case", () => {
  const spec = { write_paths: ["out/"], read_only_paths: ["out/Final/", "out/LOCK/"] };
  const paths = ["out/a", "out/final/a", "out/LOCK", "outside/a"];
  expect(paths.filter((path) => mayWrite(spec, path))).toEqual(["out/a"]);
});

test("notes are the Markdown files directly in memory/, except the index", () => {
  const paths = ["memory/a.md", "memory/INDEX.md", "memory/index.md", "memory/.versions/a/b.md", "wiki/a.md"];
  expect(paths.filter(isNote)).toEqual(["memory/a.md"]);
});

test("a glob matches as the regular expression that it stands for", async () => {
  const text = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(text("ab/*"), text("ab/\n"), (glob, value) => {
    return matchesGlob(glob, value) === new RegExp(`^${glob.replaceAll("*", ".*")}$`, "s").test(value);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
