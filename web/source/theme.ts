// The editor's look. It lives in a shadow root, which the page's stylesheet does not reach but its variables do.
import { EditorView } from "@codemirror/view";

const plainPanel = { background: "var(--page)", color: "var(--text)", borderColor: "var(--border)" };

export const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  "&.cm-focused .cm-lineNumbers": { boxShadow: "inset 2px 0 var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
  "& .cm-content": { caretColor: "var(--text)" },
  ".cm-placeholder": { color: "var(--muted)" },
  "& .cm-gutters": { background: "var(--surface)", color: "var(--muted)", borderColor: "var(--border)" },
  "& .cm-gutters.cm-gutters-before": { borderWidth: "0" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "32px", fontSize: "11px", lineHeight: "20.6px" },
  ".selected-line": { background: "var(--selection)" },
  "& .cm-lintRange-error": {
    background: "none",
    textDecoration: "underline wavy var(--error)",
    textUnderlineOffset: "3px",
    textDecorationSkipInk: "none",
  },
  "& .cm-tooltip, & .cm-panels, & .cm-button, & .cm-textfield": plainPanel,
  ".cm-diagnostic": { maxWidth: "420px" },
  ".cm-panel.cm-search [name=close]": { color: "inherit" },
  ".annotation": {
    display: "flex",
    justifyContent: "space-between",
    gap: "10px",
    padding: "0 10px",
    fontSize: "11px",
    lineHeight: "20.6px",
    whiteSpace: "nowrap",
    cursor: "pointer",
    opacity: "var(--notes-opacity, 1)",
    transition: "var(--notes-transition, none)",
  },
  ".annotation .shape": { color: "var(--text)" },
  ".annotation .range": { marginLeft: "auto" },
  ".annotation .fault": { color: "var(--error)", fontWeight: "600" },
  ".annotation .generated": { color: "var(--caution)" },
  ".annotation .change": { color: "var(--operator)", fontWeight: "600" },
  "@media (max-width: 560px)": { ".annotation .range, .annotation .generated": { display: "none" } },
});
