import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { markdown } from "@codemirror/lang-markdown";
import { yaml, yamlFrontmatter } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Diagnostic } from "../../../src/contract/agents.ts";

const highlights = HighlightStyle.define([
  { tag: [tags.propertyName, tags.link], color: "var(--busy)" },
  { tag: [tags.string, tags.monospace], color: "var(--good)" },
  { tag: [tags.comment, tags.meta, tags.separator], color: "var(--muted)" },
  { tag: [tags.heading, tags.strong], fontWeight: "700" },
]);

const theme = EditorView.theme({
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { maxHeight: "max(320px, 100dvh - 380px)", overflow: "auto", font: "12.5px / 1.7 var(--mono)" },
  ".cm-content": { minHeight: "320px", padding: "10px 0", caretColor: "var(--text) !important" },
  ".cm-gutters": { border: "0", paddingLeft: "8px", background: "var(--raised)", color: "var(--muted)" },
  ".cm-line": { padding: "0 12px" },
  ".cm-tooltip": { border: "1px solid var(--line-strong)", background: "var(--raised)" },
  ".cm-lintRange": { backgroundImage: "none !important", textDecoration: "underline wavy var(--warn)" },
  ".cm-lintRange-error": { textDecorationColor: "var(--bad)" },
});

const readOnlyCompartment = new Compartment();

function languageOf(path: string) {
  if (/\.(ya?ml|json)$/i.test(path)) return yaml();
  return /\.(md|markdown)$/i.test(path) ? yamlFrontmatter({ content: markdown() }) : [];
}

interface Props {
  path: string;
  text: string;
  readOnly: boolean;
  diagnostics: Diagnostic[];
  onChange(text: string): void;
  onSave(): void;
}

export default function CodeEditor({ path, text, readOnly, diagnostics, onChange, onSave }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const isSyncing = useRef(false);
  // The editor uses LF internally, so restore the file's original line endings.
  const handleChange = useEffectEvent((typed: string) =>
    onChange(text.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed),
  );
  const handleSave = useEffectEvent(() => {
    onSave();
    return true;
  });

  useEffect(() => {
    if (!host.current) return;
    // In a shadow root, CodeMirror uses constructed stylesheets. The CSP would block its inline styles elsewhere.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
    const extensions = [
      [lineNumbers(), history(), languageOf(path), syntaxHighlighting(highlights), theme, EditorView.lineWrapping],
      keymap.of([{ key: "Mod-s", run: handleSave }, ...defaultKeymap, ...historyKeymap]),
      readOnlyCompartment.of([]),
      EditorView.contentAttributes.of({ "aria-label": path, tabindex: "0" }),
      EditorView.updateListener.of(
        ({ docChanged, state }) => docChanged && !isSyncing.current && handleChange(state.doc.toString()),
      ),
    ];
    const editorView = new EditorView({ root, parent: root, extensions });
    setView(editorView);
    return () => editorView.destroy();
  }, [path]);

  useEffect(
    () => view?.dispatch({ effects: readOnlyCompartment.reconfigure(EditorState.readOnly.of(readOnly)) }),
    [view, readOnly],
  );

  useEffect(() => {
    if (!view || view.state.doc.eq(view.state.toText(text))) return;
    isSyncing.current = true;
    const changes = { from: 0, to: view.state.doc.length, insert: text };
    view.dispatch({ changes, annotations: Transaction.addToHistory.of(false) });
    isSyncing.current = false;
  }, [view, text]);

  useEffect(() => {
    if (!view) return;
    const { doc } = view.state;
    const marks = diagnostics
      .filter((diagnostic) => diagnostic.path === path)
      .map(({ line = 1, severity, message }) => {
        const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
        return { from, to, severity, message };
      });
    view.dispatch(setDiagnostics(view.state, marks));
  }, [view, path, diagnostics]);

  return <div ref={host} className="card editor" />;
}
