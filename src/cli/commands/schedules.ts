import { command } from "../command.ts";

export const schedules = command({ name: "schedules", description: "", examples: [] });
