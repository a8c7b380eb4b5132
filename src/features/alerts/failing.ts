import type { AnswerDestination } from "../../contract/destinations.ts";
import type { Outcome } from "./post.ts";
import { keyOf, labelOf } from "./targets.ts";

export interface FailingDestination {
  /** Its host, or the secret that holds its URL. */
  destination: string;
  answer: string;
  /** Since it last took a message. */
  failures: number;
  /** The last message will not be tried again. */
  refused: boolean;
}

/** The destinations that did not take their last message, be it an alert, an answer or a test. */
export class FailingDestinations {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  record(destination: AnswerDestination, { kind, answer }: Outcome): void {
    const key = entryKey(destination);
    const failures = (this.#kv.get<FailingDestination>(key)?.failures ?? 0) + 1;
    if (kind === "accepted") this.#kv.delete(key);
    else this.#kv.put(key, { destination: labelOf(destination), answer, failures, refused: kind === "refused" });
  }

  among(destinations: AnswerDestination[]): FailingDestination[] {
    return [...new Set(destinations.map(entryKey))].flatMap((key) => this.#kv.get<FailingDestination>(key) ?? []);
  }
}

const entryKey = (destination: AnswerDestination) => `failing/${keyOf(destination)}`;
