import { agentFormat } from "../../worker/compiler.ts";
import { command, type JsonOption } from "../command.ts";
import { plural } from "../format.ts";
import { locate } from "../packages/locate.ts";
import { readLocal } from "../push/compare-folder.ts";
import { agentNameOf, diagnosticLines } from "../push/report.ts";
import { show } from "../terminal.ts";

export const validate = command({
  name: "validate",
  examples: ["holdfast validate triage", "holdfast validate . --as triage --strict"],
})
  .argument("[dir]", "the agent's folder, a zip of one, or @package/path", ".")
  .option("--as <agent>", "the agent's name (default: the folder's name)")
  .option("--strict", "exit with 1 on a warning too")
  .action(async (target: string, options: JsonOption & { as?: string; strict?: boolean }) => {
    const dir = await locate(target, ".");
    const agent = await agentNameOf(dir, options.as);
    const { validateFolder } = await import("../../config/validate.ts");
    const diagnostics = validateFolder(agentFormat, agent, (await readLocal(dir)).files);
    const errors = diagnostics.filter(({ severity }) => severity === "error").length;

    if ((options.strict ? diagnostics.length : errors) > 0) process.exitCode = 1;
    const counts = `${plural(errors, "error")}, ${plural(diagnostics.length - errors, "warning")}`;
    show(options, { agent, valid: errors === 0, diagnostics }, () =>
      [...diagnosticLines(target, diagnostics), `${agent}: ${counts}.`].join("\n"),
    );
  });
