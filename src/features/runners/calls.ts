import { type CallResult, type FromRunner, RUNNER_LIMITS } from "../../contract/runners.ts";

interface OpenCall {
  output: string;
  settle(result: CallResult): void;
}

/** The calls that a runner has yet to answer. Nothing is stored: what would lose them also breaks the connection. */
export class OpenCalls {
  readonly #calls = new Map<string, OpenCall>();

  get size(): number {
    return this.#calls.size;
  }

  open(id: string): Promise<CallResult> {
    return new Promise((settle) => this.#calls.set(id, { output: "", settle }));
  }

  /** A message about a call that is over, as after a cancel, is dropped. */
  receive(message: FromRunner): void {
    const call = this.#calls.get(message.id);
    if (!call) return;
    if (message.type === "end") this.end(message.id, { status: message.status, output: call.output });
    else call.output += message.text.slice(0, RUNNER_LIMITS.outputChars - call.output.length);
  }

  /** False if the call was over already. */
  end(id: string, result: CallResult): boolean {
    this.#calls.get(id)?.settle(result);
    return this.#calls.delete(id);
  }

  endAll(result: CallResult): void {
    for (const id of this.#calls.keys()) this.end(id, result);
  }
}
