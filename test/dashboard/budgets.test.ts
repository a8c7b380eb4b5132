import { expect, test } from "vitest";
import { sharedHoldfast } from "../support/holdfast.ts";

const holdfast = await sharedHoldfast();

test("one list has the accounts of every agent that a token may see", async () => {
  const [mine] = await Promise.all([holdfast.agent({ budget: { daily_usd: 3 } }), holdfast.agent()]);
  await mine.run();
  const { token } = await holdfast.token(["read"], [mine.name]);

  const { body } = await holdfast.http.get("/v1/budgets", { token });
  expect(body).toEqual({ items: [{ agent: mine.name, ...(await mine.budget()) }], next_cursor: null });
  expect(body.items[0].daily).toMatchObject({ cap_usd: 3, spent_usd: mine.billUsd() });
});
