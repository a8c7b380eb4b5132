import { command } from "../command.ts";

export const runner = command({ name: "runner", description: "", examples: [] });
