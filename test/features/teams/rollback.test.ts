import { expect, test } from "vitest";
import { createAnnouncer } from "../../../src/features/teams/create-deps.ts";
import { objectDatabase } from "../../support/object-storage.ts";

test("the feed gets no event from a transaction that rolls back", async () => {
  const db = objectDatabase("team");
  const published = [];
  const feed = { publish: async (_, frames) => void published.push(...frames) };
  const announce = createAnnouncer(db, { object: () => feed }, "crew");
  const failing = () => {
    announce({ event: "team.deleted", data: { author: "ann" } });
    throw new Error("Rolled back.");
  };
  expect(() => db.transaction(failing)).toThrow("Rolled back.");
  db.transaction(() => announce({ event: "team.deleted", data: { author: "bob" } }));
  await expect.poll(() => published).toEqual([expect.stringContaining("bob")]);
});
