import type { Feature } from "../../core/index.ts";
import { evaluate, runCode } from "./run-code.ts";

export const sandbox: Feature = {
  tools: [runCode],
  attach: () => ({
    runScript: async (body, event) =>
      (await evaluate({ code: `(async (event) => {\n${body}\n})(event)`, globals: { event } })).value,
  }),
};
