// Finding and making elements. Strings only ever become text nodes, never markup.

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`the page has no ${type.name} #${id}`);
  return element;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** Options for a list, from values and their labels. */
export function options(entries: Iterable<readonly [string, string]>): HTMLOptionElement[] {
  return Array.from(entries, ([value, label]) => new Option(label, value));
}
