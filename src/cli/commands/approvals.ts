import { command } from "../command.ts";

export const approvals = command({ name: "approvals", description: "", examples: [] });
