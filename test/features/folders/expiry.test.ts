import { expect, test } from "vitest";
import { closeExpired, newUploadMethods, nextExpiry } from "../../../src/features/folders/uploads.ts";
import { objectDatabase } from "../../support/object-storage.ts";

test("an upload still expires after the transaction that closed it has rolled back", () => {
  let now = 0;
  const host = { db: objectDatabase("agent"), now: () => now, scheduleWork() {}, files: { unstage() {} } };
  now = Date.parse(newUploadMethods.methods.begin(host).expires_at);

  const closeAndFail = () => {
    closeExpired(host);
    expect(nextExpiry(host)).toBe(Infinity);
    throw new Error("Rolled back.");
  };
  expect(() => host.db.transaction(closeAndFail)).toThrow("Rolled back.");
  expect(nextExpiry(host)).toBe(now);
});
