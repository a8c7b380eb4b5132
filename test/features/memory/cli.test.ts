import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { capture, keeperOf } from "./support.ts";

const holdfast = await sharedHoldfast();

async function cli(...args) {
  const { stdout, stderr } = await holdfast.cli(args);
  return stdout + stderr;
}

test("a note is written, found, compared and undone from the command line", async () => {
  const agent = await keeperOf(holdfast);
  const path = "memory/reference_tea.md";
  expect(await cli("notes", "add", agent.name, "Tea", "Green tea.", "--pinned")).toBe(`Saved as ${path}.\n`);
  const run = await agent.act([capture("More", "No sugar.", { merge_into: path })]);
  const [{ id }] = await agent.versions(path);

  const [listed, found, diff, refused] = await Promise.all([
    cli("notes", agent.name, "--filter", "pinned"),
    cli("search", agent.name, "sugars", "--in", "memory"),
    cli("versions", "diff", agent.name, id),
    cli("versions", "redact", agent.name, id),
  ]);
  expect(listed).toMatch(/reference_tea.md +reference +pinned/);
  expect(found).toBe(`${path}\n  Green tea. No sugar.\n`);
  expect(diff).toContain("\n+No sugar.\n");
  expect(refused).toContain("Add --yes");
  expect(await cli("undo", run.id)).toBe(`Undone:\n  ${agent.name}: ${path}\n`);
});
