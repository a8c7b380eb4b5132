import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import { Input } from "../../../contract/runs.ts";
import { defineTool } from "../define-tool.ts";

export const askUser = defineTool({
  name: "ask_user",
  description:
    "Asks your owner a question and waits for the answer, which may take hours. Ask only what you cannot find out.",
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  input: z.strictObject({ question: Input.max(4000).describe("With all the context that they need to answer") }),
  run(input, { askPerson }) {
    const answer = askPerson({
      kind: "question",
      tool: "ask_user",
      input,
      risk: "read_only",
      why: "the agent has a question",
    });
    if ("wait" in answer) return answer;
    if (answer.status === "approved") return answer.reason ?? "";
    const declined =
      answer.status === "expired" ? "Nobody answered in time." : `The question was declined. ${answer.reason ?? ""}`;
    throw new HoldfastError("denied", declined.trim());
  },
});
