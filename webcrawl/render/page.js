// Runs beside a page's scripts, with the same tree but none of their changes to the built-ins.

function shape() {
  const chars = document.body?.innerText?.length ?? 0;
  return [document.readyState === "complete", chars, document.getElementsByTagName("*").length];
}

// The page as it is shown: shadow trees stand in their hosts' place, and noscript is left out.
function copy(maxChars) {
  const inert = document.implementation.createHTMLDocument(""); // nothing in it loads or runs
  const root = inert.importNode(document.documentElement, false);
  const pending = [[document.documentElement, root]];
  while (pending.length) {
    const [source, target] = pending.pop();
    for (const child of shownChildren(source)) {
      if (child.localName === "noscript") continue;
      const twin = inert.importNode(child, child.localName === "template");
      Node.prototype.appendChild.call(target, twin);
      if (child.nodeType === Node.ELEMENT_NODE) pending.push([child, twin]);
    }
  }
  const html = (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") + root.outerHTML;
  return html.length > maxChars ? null : (html.toWellFormed?.() ?? html);
}

function shownChildren(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  // A form's fields hide its properties of the same name.
  if (element instanceof HTMLFormElement) return Reflect.get(Node.prototype, "childNodes", element);
  return (element.shadowRoot ?? element).childNodes;
}
