import { Capture, planCapture } from "../../vault/capture.ts";
import { commitAsRun } from "../commit.ts";
import { defineTool } from "../tool.ts";

export const atomicCapture = () =>
  defineTool({
    name: "atomic_capture",
    description: "Saves one lasting fact as a note in your memory, where later runs will see it.",
    risk: "reversible_write",
    input: Capture,
    async run(capture, context) {
      const { vault, writeCaptures } = context;
      let path: string | undefined;
      const edit = async () => {
        const plan = await planCapture(capture, {
          today: context.today(),
          read: (file) => vault.readText(file),
          listed: () => vault.notes(),
        });
        path = plan.path;
        return plan.writes;
      };
      // No key is needed: capturing the same note again changes nothing.
      await commitAsRun(edit, context, { message: `Capture ${capture.name}`, dryRun: !writeCaptures, key: undefined });
      if (!writeCaptures || path === undefined)
        return `This run does not write notes. It would have been saved as ${path}.`;
      return { output: `Saved as ${path}.`, captures: [path] };
    },
  });
