import type { Account } from "../../../src/contract/money.ts";
import { dollars } from "./format.ts";
import { Stat } from "./page.tsx";
import { RelativeTime } from "./time.tsx";

/** The fraction of a cap at which a warning is shown. */
export const CAP_WARNING_RATIO = 0.8;

/** A cap of zero counts as spent. */
export const spentRatio = ({ cap_usd, spent_usd }: Account) =>
  cap_usd === null ? 0 : cap_usd === 0 ? 1 : spent_usd / cap_usd;

export function Cost({ usd, estimated }: { usd: number; estimated?: boolean }) {
  const title = estimated ? `At most $${usd}: a call was cut off, so its cost is estimated` : `$${usd}`;
  return <span title={title}>{`${estimated ? "≤ " : ""}${dollars(usd)}`}</span>;
}

/** A bar of spent and held amounts relative to the cap. Hidden from screen readers, since the text repeats it. */
function Meter({ account }: { account: Account }) {
  const share = spentRatio(account);
  const held = account.cap_usd ? account.held_usd / account.cap_usd : 0;
  return (
    <div className={`meter ${share >= 1 ? "bad" : share >= CAP_WARNING_RATIO ? "warn" : "accent"}`} aria-hidden>
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
      <span className="held" style={{ width: `${Math.min(1, held) * 100}%` }} />
    </div>
  );
}

/** An account's spend and cap, for a table cell. */
export function CapUsage({ account }: { account: Account }) {
  if (account.cap_usd === null) return dollars(account.spent_usd);
  return (
    <>
      {dollars(account.spent_usd)}
      <span className="muted"> of {dollars(account.cap_usd)}</span>
      <Meter account={account} />
    </>
  );
}

export function AccountStat({ label, account }: { label: string; account: Account }) {
  const { cap_usd, limit_usd, spent_usd, held_usd, resets_at } = account;
  const value = (
    <>
      <Cost usd={spent_usd} /> <small>{cap_usd === null ? "no cap" : `of ${dollars(cap_usd)}`}</small>
    </>
  );
  return (
    <Stat label={label} value={value}>
      {cap_usd !== null && <Meter account={account} />}
      <span className="hint">
        {held_usd > 0 && `${dollars(held_usd)} held · `}
        {limit_usd !== null && limit_usd !== cap_usd && `Stops at ${dollars(limit_usd)} · `}
        Resets <RelativeTime at={resets_at} />
      </span>
    </Stat>
  );
}
