import { once } from "node:events";
import { createServer } from "node:http";

/** Stands in for the shop whose API the example `support` calls, and gives its URL. */
export async function openShop(): Promise<string> {
  const shop = createServer(({ method }, response) => {
    const reply = method === "GET" ? { status: "delivered", total_usd: 38 } : { refunded: true };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(shop.listen(0, "127.0.0.1").unref(), "listening");
  const address = shop.address();
  if (typeof address !== "object" || address === null) throw new Error("The demo's shop has no port.");
  return `http://127.0.0.1:${address.port}`;
}
