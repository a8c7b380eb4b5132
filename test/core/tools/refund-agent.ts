import { expect } from "vitest";
import { turns } from "../../support/holdfast.ts";

export const refund = (amount, more = {}) => ({ calls: [{ name: "refund", input: { amount, ...more } }] });

/** An agent with one tool, `refund`, and the server behind it. By default the model refunds 10 and then answers. */
export async function refundAgent(holdfast, { tool = {}, answer, reply = turns(refund(10), "Done."), ...config } = {}) {
  const server = await holdfast.receiver(answer);
  const definition = {
    description: "Refunds an order",
    url: `${server.url}/refunds`,
    input_schema: { type: "object", properties: { amount: {}, note: { type: "string" } }, required: ["amount"] },
    ...tool,
  };
  const agent = await holdfast.agent({ http_tools: { refund: definition }, ...config }, reply);
  return { agent, server, definition };
}

/** The approval that a run, or any run of an agent, is waiting for. */
export async function pending(holdfast, { id, name }) {
  const filter = id ? `run_id=${encodeURIComponent(id)}` : `agent=${name}`;
  const list = async () => (await holdfast.http.get(`/v1/approvals?status=pending&${filter}`)).body.items;
  await expect.poll(list).toHaveLength(1);
  return (await list())[0];
}

export const decide = ({ http }, { id }, decision = "approve", more = {}) =>
  http.post(`/v1/approvals/${id}`, { decision, ...more });
