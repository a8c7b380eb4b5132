import { command } from "../command.ts";

export const webhook = command({ name: "webhook", description: "", examples: [] });
