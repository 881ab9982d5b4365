// The two code editors.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { shader } from "@codemirror/legacy-modes/mode/clike";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import type { Diagnostic } from "rnir";

const GLSL = StreamLanguage.define(shader);
const NIR = StreamLanguage.define(
  simpleMode({
    start: [
      { regex: /\/\/.*/, token: "comment" },
      { regex: /"(?:[^"\\]|\\.)*"/, token: "string" },
      { regex: /[%@][\w.]+/, token: "builtin" },
      {
        regex: /(?:fn|entry|var|const|struct|if|else|loop|switch|case|break|continue|return)\b/,
        token: "keyword",
      },
      { regex: /-?\d[\w.]*/, token: "number" },
      { regex: /\w+/, token: null },
    ],
  }),
);

// The colors are in style.css, which has both a light and a dark set.
const LOOK: Extension = [
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.meta, tags.typeName], color: "var(--keyword)" },
      { tag: [tags.number, tags.string, tags.atom], color: "var(--literal)" },
      { tag: tags.standard(tags.variableName), color: "var(--built-in)" },
      { tag: tags.comment, color: "var(--faint)" },
    ]),
  ),
  EditorView.darkTheme.of(matchMedia("(prefers-color-scheme: dark)").matches),
  EditorView.theme({
    "&": { height: "100%" },
    "&.cm-focused": { outline: "2px solid var(--built-in)", outlineOffset: "-2px" },
  }),
];

/** An editor, which without `onEdit` is read-only. Tab leaves it, so the keyboard is never trapped. */
export class Editor {
  readonly #view: EditorView;
  readonly #language = new Compartment();

  constructor(parent: HTMLElement, label: string, onEdit?: () => void) {
    const editing = [
      lintGutter(),
      EditorView.updateListener.of((it) => it.docChanged && onEdit?.()),
    ];
    const extensions = [
      basicSetup,
      LOOK,
      this.#language.of(NIR),
      EditorView.contentAttributes.of({ "aria-label": label }),
      onEdit ? editing : EditorState.readOnly.of(true),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  set text(insert: string) {
    if (insert === this.text) return;
    const { scrollTop } = this.#view.scrollDOM;
    // What is read-only needs no history, which would keep every text that it has shown.
    const annotations = Transaction.addToHistory.of(!this.#view.state.readOnly);
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert },
      annotations,
    });
    this.#view.scrollDOM.scrollTop = this.#view.state.readOnly ? scrollTop : 0;
  }

  setLanguage(language: string): void {
    this.#view.dispatch({ effects: this.#language.reconfigure(language === "nir" ? NIR : GLSL) });
  }

  /** Underlines the word at each diagnostic that has a place. */
  mark(diagnostics: Diagnostic[]): void {
    const { state } = this.#view;
    const marks = diagnostics.flatMap((it) => {
      const from = this.#position(it);
      if (from === undefined) return [];
      const to = state.wordAt(from)?.to ?? from;
      return [{ from, to, severity: it.severity, message: it.message }];
    });
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  goTo(diagnostic: Diagnostic): void {
    const anchor = this.#position(diagnostic);
    if (anchor !== undefined) this.#view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.#view.focus();
  }

  #position({ line, column }: Diagnostic): number | undefined {
    const { doc } = this.#view.state;
    if (line === null) return undefined;
    // `#line` can give any number.
    const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const skipped = Math.max(0, (column ?? 1) - 1);
    return (
      from +
      Array.from(text.slice(0, 2 * skipped))
        .slice(0, skipped)
        .join("").length
    );
  }
}
