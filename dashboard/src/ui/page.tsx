import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";

interface PageProps {
  title: string;
  /** The list that this page is an item of. */
  parent?: { title: string; href: string };
  badge?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, badge, description, actions, children }: PageProps) {
  return (
    <div className="page">
      <title>{`${title} · Holdfast`}</title>
      <header>
        <div className="grow">
          <div className="row">
            {parent && (
              <Link href={parent.href} className="crumb">
                {parent.title} <ChevronRight />
              </Link>
            )}
            <h1>{title}</h1>
            {badge}
          </div>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, description, actions, children }: SectionProps) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <div className="grow">
          <h2>{title}</h2>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

/** Tabs are links, so that each has its own URL. */
export function Tabs({ tabs, current }: { tabs: { title: string; href: string }[]; current: string | undefined }) {
  const bar = useRef<HTMLElement>(null);
  // On a phone the bar scrolls.
  useEffect(() => {
    if (current) bar.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [current]);
  return (
    <nav ref={bar} className="tabs" aria-label="Sections">
      {tabs.map(({ title, href }) => (
        <Link key={href} href={href} aria-current={title === current ? "page" : undefined}>
          {title}
        </Link>
      ))}
    </nav>
  );
}

/** Entries without a value are omitted. */
export function DescriptionList({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Stat({ label, value, children }: { label: string; value: ReactNode; children?: ReactNode }) {
  return (
    <div className="card stat">
      <span className="muted">{label}</span>
      <strong>{value}</strong>
      {children}
    </div>
  );
}
