// Strings become text nodes here, and nothing on the page is ever parsed as markup.
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const byId = (id) => document.getElementById(id);
export const quiet = (text) => element("span", "quiet", text);

// A button that opens the panel on this route of the server.
export function opener(route, query, className, ...children) {
  const button = element("button", `opener ${className}`, ...children);
  button.dataset.open = `${route}?${new URLSearchParams(query)}`;
  return button;
}

// A sentence from the server, in which backquotes mark commands.
export const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));

// Changes only what differs, so that the focus and a click under way survive a refresh. A part
// that has selected text stands still until the selection ends.
export function show(id, ...children) {
  const part = byId(id);
  const selection = getSelection();
  const isHeld = !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(part);
  part.classList.toggle("held", isHeld);
  if (!isHeld) patchChildren(part, element("div", "", ...children));
}

function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
  wanted.forEach((node, index) => {
    const present = old.childNodes[index];
    if (!present) old.append(node);
    else if (!present.cloneNode().isEqualNode(node.cloneNode())) present.replaceWith(node);
    else patchChildren(present, node);
  });
}
