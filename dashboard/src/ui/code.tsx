import { Copy } from "lucide-react";
import { Button } from "./button.tsx";
import { toast, toastError } from "./toast.tsx";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  async function copy() {
    if (!isSecureContext) throw new Error("Browsers allow copying only over HTTPS. Select the text instead.");
    await navigator.clipboard.writeText(text);
    toast("Copied");
  }
  return (
    <Button variant="quiet icon" aria-label={label} title={label} onClick={() => copy().catch(toastError)}>
      <Copy />
    </Button>
  );
}

/** Shows a string verbatim, and any other value as JSON. */
export function Code({ label, value }: { label: string; value: unknown }) {
  const text = typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2);
  return (
    <figure className="code">
      <figcaption>
        {label}
        <CopyButton text={text} label={`Copy ${label.toLowerCase()}`} />
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0}>{text}</pre>
    </figure>
  );
}
