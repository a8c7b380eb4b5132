import { lazy, Suspense } from "react";

const Rendered = lazy(() => import("./markdown-rendered.tsx"));

/** Untrusted Markdown. It shows as plain text until the renderer has loaded. */
export function Markdown({ text }: { text: string }) {
  return (
    <div className="prose">
      <Suspense fallback={<p className="plain-text">{text}</p>}>
        <Rendered text={text} />
      </Suspense>
    </div>
  );
}
