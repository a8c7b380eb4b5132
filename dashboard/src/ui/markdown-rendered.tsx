import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { isCheapToParse } from "./markdown-limits.ts";

const isWebLink = (url: string | undefined) => url !== undefined && /^(https?:\/\/|mailto:)/i.test(url);

// Raw HTML stays text, since no plugin parses it. An image is never fetched, as its address could carry a secret.
const components: Components = {
  a: ({ href, children }) =>
    isWebLink(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  img: ({ alt, src }) => (
    <span className="muted" title={src}>
      [image{alt && `: ${alt}`}]
    </span>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  h1: "h3",
  h2: "h3",
};

export default memo(function Rendered({ text }: { text: string }) {
  if (!isCheapToParse(text)) return <p className="plain-text">{text}</p>;
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
      {text}
    </ReactMarkdown>
  );
});
