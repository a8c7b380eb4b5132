import { type AgentHost, agentMethods, perHost } from "../../core/index.ts";
import { writeJournal } from "./journal.ts";
import { runsBelow, type Undo, undoRuns } from "./versions.ts";

export const journalOf = perHost((host: AgentHost) => {
  const write = async (runIds: string[]) => {
    for (const id of runIds) await writeJournal(host, id);
  };
  return host.outbox.sender("journal", write, { survivesRestore: true });
});

export const memoryMethods = agentMethods("memory", {
  runsBelow,
  async undo(host, undo: Undo) {
    await journalOf(host).flush();
    return undoRuns(host, undo);
  },
});
