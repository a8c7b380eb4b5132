import { expect, test } from "vitest";
import { FileStore } from "../../../src/core/files/file-store.ts";
import { agentFormat } from "../../../src/worker/compiler.ts";
import { objectDatabase } from "../../support/object-storage.ts";

const withSteps = (steps) => new Map([["agent.yaml", Buffer.from(`model: claude-haiku-4-5\nmax_steps: ${steps}`)]]);

test("a spec that is first read inside a commit that rolls back is not kept", async () => {
  const options = {
    name: "ada",
    db: objectDatabase("agent"),
    blobs: { put: async () => {}, keyOf: (name) => name },
    now: () => 0,
    format: agentFormat,
    code: { tools: [], hooks: [] },
    discard() {},
    onConfigured() {},
  };
  await new FileStore(options).commit(withSteps(3), { author: "admin", message: "" });

  // As after a restart: nothing has been compiled yet.
  const files = new FileStore(options);
  function also() {
    throw new Error(`Refused with ${files.spec.max_steps} steps.`);
  }
  await expect(files.commit(withSteps(900), { author: "admin", message: "", also })).rejects.toThrow("Refused");

  expect(files.spec.max_steps).toBe(3);
});
