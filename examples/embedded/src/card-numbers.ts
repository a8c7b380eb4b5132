import type { Plugin } from "holdfast";

const CARD_NUMBER = /\b(?:\d[ -]?){12,18}\d\b/g;

/** Keeps card numbers from every agent's model. */
export const cardNumbers: Plugin = {
  name: "card-numbers",
  hooks: {
    run_start: ({ input }) => ({ input: input.replace(CARD_NUMBER, "[card]") }),
  },
};
