import { expect, test } from "vitest";
import { sign } from "../../features/webhooks/sender.ts";
import { pushExample } from "../../support/example.ts";
import { startHoldfast } from "../../support/holdfast.ts";

test("the support example asks the shop only about the orders of the customer who wrote", async () => {
  const holdfast = await startHoldfast();
  const { http } = holdfast;
  const shop = await holdfast.receiver();
  const key = `whsec_${btoa("the help desk's key")}`;
  await http.put("/v1/secrets/SHOP_URL", { value: shop.url });
  await http.put("/v1/secrets/TICKET_SECRET", { value: key });
  await pushExample(holdfast, "support");
  async function write(ticket) {
    const { text, headers } = await sign("standard", { ...ticket, text: "Where is order 1057?" }, { keys: [key] });
    return holdfast.ended((await http.post("/hooks/support/tickets", text, { headers, token: null })).body.run_id);
  }

  expect(await write({ ticket: 1, customer: "c-7" })).toMatchObject({ tool_calls: [{ status: "ok" }] });
  expect(await write({ ticket: 2 })).toMatchObject({ tool_calls: [{ status: "error" }] });
  expect(shop.hits.map(({ path }) => path)).toEqual(["/customers/c-7/orders/1057"]);
});
