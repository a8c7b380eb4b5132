import { expect, test, vi } from "vitest";
import { FileStore } from "../../src/core/files/file-store.ts";
import { planUndo } from "../../src/core/files/undo.ts";
import { agentFormat } from "../../src/worker/compiler.ts";
import { objectDatabase } from "../support/object-storage.ts";

/** A file store whose reads of R2 are counted. */
async function countingStore() {
  const stored = new Map();
  const get = vi.fn(async (name) => stored.get(name));
  const files = new FileStore({
    name: "ada",
    db: objectDatabase("agent"),
    blobs: { get, put: async (name, bytes) => stored.set(name, bytes), keyOf: (name) => name },
    now: () => 0,
    format: agentFormat,
    code: { tools: [], hooks: [] },
    onConfigured() {},
  });
  const write = (paths, text, runId) =>
    files.commit(new Map(paths.map((path) => [path, Buffer.from(text)])), { author: "ada", message: "", runId });
  const undo = (runId) => planUndo(files, files.tree.commitsOfRun(runId));
  await write(["agent.yaml"], "model: anthropic/claude-haiku-4-5");
  return { get, write, undo };
}

test("an undo reads only what it puts back, however often the run wrote", async () => {
  const { get, write, undo } = await countingStore();
  await write(["workspace/plan.txt"], "Before.");
  for (let step = 0; step < 20; step++) await write(["workspace/plan.txt", `output/${step}.txt`], `${step}`, "run");

  const { changes } = await undo("run");
  expect(String(changes.get("workspace/plan.txt"))).toBe("Before.");
  expect([...changes.values()].filter((bytes) => bytes === null)).toHaveLength(20);
  expect(get).toHaveBeenCalledTimes(1);
});

test("an undo that would use up its subrequests is refused", async () => {
  const { get, write, undo } = await countingStore();
  const paths = Array.from({ length: 1501 }, (_, index) => `data/${index}.bin`);
  await write(paths, "Before.");
  await write(paths, "Run.", "run");
  // Three versions of each file now have to be compared.
  await write(paths, "Later.");

  await expect(undo("run")).rejects.toMatchObject({ code: "too_large", message: expect.stringContaining("4500") });
  expect(get).toHaveBeenCalledTimes(4500);
});
