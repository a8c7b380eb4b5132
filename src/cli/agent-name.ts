import { CommandError } from "./command-error.ts";

export async function checkAgentName(name: string, remedy: string): Promise<void> {
  // Imported lazily, so that commands which need no schema start without zod.
  const { AgentName } = await import("../contract/fields.ts");
  const [issue] = AgentName.safeParse(name).error?.issues ?? [];
  if (issue) throw new CommandError(`"${name}" is not a valid name: ${issue.message}. ${remedy}`);
}
