import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { Children, type ReactNode } from "react";
import { ApiError } from "../../../src/sdk/client/index.ts";
import type { QueryResult } from "../api/hooks.ts";

const ICONS = { neutral: Info, warn: TriangleAlert, bad: CircleAlert };

interface CalloutProps {
  tone?: keyof typeof ICONS;
  action?: ReactNode;
  children: ReactNode;
}

/** The API's messages put names in backticks. */
export function Message({ text }: { text: string }) {
  const parts = [...text.split(/`([^`\n]+)`/).entries()];
  return parts.map(([position, part]) => (position % 2 === 0 ? part : <code key={position}>{part}</code>));
}

export function Callout({ tone = "neutral", action, children }: CalloutProps) {
  const Icon = ICONS[tone];
  return (
    <div className={`note ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow">
        {Children.map(children, (child) => (typeof child === "string" ? <Message text={child} /> : child))}
      </div>
      {action}
    </div>
  );
}

/** Shows the API's message, which says what to do. */
export function ErrorCallout({ error, retry }: { error: Error; retry?(): unknown }) {
  const retryButton = retry && (
    <button type="button" className="button plain" onClick={() => retry()}>
      Try again
    </button>
  );
  return (
    <Callout tone="bad" action={retryButton}>
      {error.message}
    </Callout>
  );
}

export const Loading = () => <div className="loading" role="status" aria-label="Loading" />;

/** Renders a query's data. If a refetch fails, the stale data stays below the error, except on a 404. */
export function Loaded<Data>({ from, children }: { from: QueryResult<Data>; children(data: Data): ReactNode }) {
  const { data, error, refetch } = from;
  if (error instanceof ApiError && error.status === 404) return <ErrorCallout error={error} retry={refetch} />;
  return (
    <>
      {error && <ErrorCallout error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

/** An empty state, which should say what to do next. */
export function Empty({ icon: Icon, title, children }: { icon?: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}
