import type { CapAction } from "../../contract/money.ts";
import { type AccountLimit, type HoldItem, type HoldRequest, heldFor, type Shortfall } from "./holds.ts";

interface AccountState {
  spent: number;
  held: number;
  /** An earlier request is waiting for room on this account. */
  contended: boolean;
}

export interface AccountsView {
  accountsOf(ask: HoldItem): AccountLimit[];
  stateOf(key: string): AccountState;
}

interface Granted {
  ask: HoldItem;
  accounts: AccountLimit[];
  outputTokens: number;
  nanos: number;
}

export type Decision =
  | { kind: "grant"; grants: Granted[] }
  | { kind: "wait"; blockedOn: string[] }
  | { kind: "refuse"; shortfall: Shortfall };

/** When several caps are in the way, the one that lets least through decides. */
const STRICTNESS: Record<CapAction, number> = { skip: 0, alert: 0, wait: 1, fallback: 2 };

/** The rule that keeps a cap: a request is granted only if spent, held and its own worst case fit every limit. */
export function decide(request: HoldRequest, view: AccountsView): Decision {
  const needed = new Map<string, number>();
  const blockedOn = new Set<string>();
  const shortfalls = new Map<string, Shortfall>();

  const grants = request.asks.map((ask, position): Granted => {
    const accounts = view.accountsOf(ask);
    const outputTokens = fittingOutput(ask, request.minOutputTokens, accounts, view);
    const nanos = heldFor(ask, outputTokens);
    for (const account of accounts) {
      const total = (needed.get(account.key) ?? 0) + nanos;
      needed.set(account.key, total);
      if (account.limit === null || nanos === 0) continue;

      const { spent, held, contended } = view.stateOf(account.key);
      if (spent + total > account.limit) {
        shortfalls.set(account.key, {
          account,
          spent,
          needed: total,
          fitting: shortfalls.get(account.key)?.fitting ?? position,
        });
      } else if (contended || spent + held + total > account.limit) {
        blockedOn.add(account.key);
      }
    }
    return { ask, accounts, outputTokens, nanos };
  });

  const [shortfall] = [...shortfalls.values()].sort(
    (a, b) => a.fitting - b.fitting || STRICTNESS[a.account.action] - STRICTNESS[b.account.action],
  );
  if (shortfall) return { kind: "refuse", shortfall };
  return blockedOn.size > 0 ? { kind: "wait", blockedOn: [...blockedOn] } : { kind: "grant", grants };
}

/** The highest output limit that the tightest account could pay for once its open holds have closed. */
function fittingOutput(
  ask: HoldItem,
  lowest: number | undefined,
  accounts: AccountLimit[],
  view: AccountsView,
): number {
  if (lowest === undefined || ask.nanosPerOutputToken === 0) return ask.maxOutputTokens;
  const room = Math.min(...accounts.map(({ key, limit }) => (limit ?? Infinity) - view.stateOf(key).spent));
  const affordable = Math.floor((room - ask.inputNanos) / ask.nanosPerOutputToken);
  return Math.min(ask.maxOutputTokens, Math.max(lowest, affordable));
}
