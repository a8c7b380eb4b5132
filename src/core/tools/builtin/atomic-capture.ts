import { Capture } from "../../../contract/memory.ts";
import { type CaptureContext, planCapture } from "../../files/capture.ts";
import { defineTool } from "../define-tool.ts";
import { checkWritable, commitAsRun } from "../files.ts";

export const atomicCapture = defineTool({
  name: "atomic_capture",
  description: "Saves one lasting fact as a note in your memory, where later runs will see it.",
  risk: "reversible_write",
  writes: "files",
  offered: "byDefault",
  input: Capture,
  async run(capture, context) {
    const { files, writeCaptures, stagedNotes } = context;
    let path: string | undefined;
    const plan = async (read: CaptureContext["read"]) => {
      const planned = await planCapture(capture, { today: context.today(), read, listed: () => files.notes() });
      for (const file of Object.keys(planned.writes)) checkWritable(file, context);
      path = planned.path;
      return planned;
    };
    const edit = async () => (await plan((file) => files.readText(file))).writes;
    // No key is needed: capturing the same note again changes nothing.
    const options = { message: `Capture ${capture.name}`, dryRun: !writeCaptures, key: undefined };
    await (stagedNotes && writeCaptures ? stagedNotes.stage(plan) : commitAsRun(edit, context, options));
    if (!writeCaptures || path === undefined)
      return `This run does not write notes. It would have been saved as ${path}.`;
    return { output: `Saved as ${path}.`, captures: [path] };
  },
});
