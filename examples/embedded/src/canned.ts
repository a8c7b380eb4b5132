import type { Provider } from "holdfast";

/** Stands in for a model, so that the example needs no key. A real one would call a binding or an SDK here. */
export const canned: Provider = {
  prices: { clerk: { input: 1, output: 5 } },
  call({ messages }) {
    const usage = { input_tokens: 200, output_tokens: 20 };
    const { role, text = "" } = messages.at(-1) ?? {};
    if (role === "tool") return { text, usage };

    const order = /\bA-\d+/.exec(text)?.[0];
    if (!order) return { text: "Which order is it about?", usage };
    return { tool_calls: [{ name: /refund/i.test(text) ? "refund" : "find_order", input: { order } }], usage };
  },
};
