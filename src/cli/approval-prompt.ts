import { createInterface } from "node:readline/promises";
import type { Approval, Decision } from "../contract/approvals.ts";
import { messageOf } from "../contract/errors.ts";
import type { Client, OnApproval } from "../sdk/client/index.ts";
import { pause } from "../sdk/client/retry.ts";
import { time } from "./format.ts";
import { printErr, withOutputBuffered } from "./terminal.ts";

/** Characters that are invisible or reorder the text around them. JSON already escapes most control characters. */
const HIDDEN = /[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Long enough to drain what was typed before the question appeared. */
const TYPED_AHEAD_MS = 100;

/** Shows the complete input, since that is what is approved. Escapes characters that could hide part of it. */
export function describeApproval({ agent, tool, risk, why, input, status, expires_at }: Approval): string {
  const escaped = JSON.stringify(input, null, 2).replace(
    HIDDEN,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
  const statusLine = status === "pending" ? `Denied at ${time(expires_at)} if nobody decides.` : `It is ${status}.`;
  return `${agent} asks about ${tool} (${risk}): ${why}.\n${escaped}\n${statusLine}`;
}

/** Shows a question, and returns the line that the user types. */
export type Ask = (question: string, signal: AbortSignal) => Promise<string>;

/** Prompts for approvals at the terminal. Without a terminal, prints the command that decides them. */
export function approvalPrompt(client: Client, ask: Ask = askTerminal): OnApproval {
  return async (approval, { signal }) => {
    const { id, kind } = approval;
    const hint = `Decide with: holdfast approvals ${kind === "question" ? "answer" : "approve"} ${id}`;
    printErr(describeApproval(approval));
    if (!process.stdin.isTTY || !process.stderr.isTTY) {
      printErr(hint);
      return undefined;
    }
    // The decision is sent here instead of returned, so that a rejected one does not stop us following the run.
    try {
      const body = await withOutputBuffered(() =>
        readDecision(approval, async (question) => (await ask(question, signal)).trim()),
      );
      await client.request("POST /v1/approvals/{id}", { params: { id }, body });
    } catch (error) {
      if (!signal.aborted) printErr(`Not decided: ${messageOf(error)}\n${hint}`);
    }
    return undefined;
  };
}

async function askTerminal(question: string, signal: AbortSignal): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: "" });
  // While readline is active, Ctrl-C is just a keypress, but it should still cancel the run.
  terminal.on("SIGINT", () => process.emit("SIGINT"));
  try {
    // Input typed before the prompt must not answer it. Complete lines are ignored, and Ctrl-U erases the rest.
    await pause(TYPED_AHEAD_MS, signal);
    terminal.write(null, { ctrl: true, name: "u" });
    return await terminal.question(question, { signal });
  } finally {
    terminal.close();
  }
}

async function readDecision(
  { kind, may_always }: Approval,
  ask: (question: string) => Promise<string>,
): Promise<Decision> {
  if (kind === "question") {
    const answer = await ask("Your answer (empty to decline): ");
    return answer === "" ? { decision: "deny" } : { decision: "approve", answer };
  }
  const reply = await ask(`Approve? y = yes, ${may_always ? "a = always, " : ""}n = no, or say why not: `);
  if (/^y(es)?$/i.test(reply)) return { decision: "approve" };
  if (may_always && /^a(lways)?$/i.test(reply)) return { decision: "approve", always: true };
  return { decision: "deny", reason: /^(no?)?$/i.test(reply) ? undefined : reply };
}
