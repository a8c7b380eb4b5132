import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { Children, type ReactNode } from "react";
import { ApiError } from "../../../src/sdk/client/index.ts";
import type { Reading } from "../api/hooks.ts";

const ICONS = { neutral: Info, warn: TriangleAlert, bad: CircleAlert };

interface NoteProps {
  tone?: keyof typeof ICONS;
  action?: ReactNode;
  children: ReactNode;
}

/** The API's messages put names in backticks. */
export function Message({ text }: { text: string }) {
  const parts = [...text.split(/`([^`\n]+)`/).entries()];
  return parts.map(([position, part]) => (position % 2 === 0 ? part : <code key={position}>{part}</code>));
}

export function Note({ tone = "neutral", action, children }: NoteProps) {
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

/** The API's own message, which says what to do. */
export function ErrorNote({ error, retry }: { error: Error; retry?(): unknown }) {
  const again = retry && (
    <button type="button" className="button plain" onClick={() => retry()}>
      Try again
    </button>
  );
  return (
    <Note tone="bad" action={again}>
      {error.message}
    </Note>
  );
}

export const Loading = () => <div className="loading" role="status" aria-label="Loading" />;

/** What was read. If reading it again fails, it stays under the error, unless it is gone. */
export function Loaded<Data>({ from, children }: { from: Reading<Data>; children(data: Data): ReactNode }) {
  const { data, error, refetch } = from;
  if (error instanceof ApiError && error.status === 404) return <ErrorNote error={error} retry={refetch} />;
  return (
    <>
      {error && <ErrorNote error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

/** An empty list says what to do next. */
export function Empty({ icon: Icon, title, children }: { icon?: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}
