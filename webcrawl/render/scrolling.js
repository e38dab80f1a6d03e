// Scrolls a page and presses "load more". Runs in the same world as page.js.

const SCREENS_PER_STEP = 40;
const MAX_LINKS = 100000;
const NOT_A_LIST = "nav,header,footer,[role=menu],[role=navigation],[role=dialog],dialog";
const DOES_MORE = "[aria-haspopup]:not([aria-haspopup=false]),[data-method],[data-confirm]";
const shownLinks = new Set(); // a long list may drop the rows that have scrolled by
const pressedInVain = new WeakSet();
let lastPressed = null;

function* elements(root = document) {
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elements(element.shadowRoot);
  }
}

function noteLinks() {
  const present = new Set(Array.from(document.links, (link) => link.href));
  for (const link of present) if (shownLinks.size < MAX_LINKS) shownLinks.add(link);
  return present.size;
}

function extent() {
  const present = noteLinks();
  const images = document.images.length;
  return [location.href, shape()[1], images, present, shownLinks.size];
}

// The page itself, and the two largest panes that scroll by themselves.
function scrollers() {
  const area = (pane) => pane.clientWidth * pane.clientHeight;
  const panes = [...elements()].filter(
    (pane) =>
      pane.clientHeight >= 200 &&
      pane.scrollHeight > pane.clientHeight &&
      /auto|scroll/.test(getComputedStyle(pane).overflowY),
  );
  const largest = panes.sort((a, b) => area(b) - area(a)).slice(0, 2);
  return new Set([document.scrollingElement, ...largest].filter(Boolean));
}

const isAtEnd = (pane) => pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 2;

// Observers run once a frame, so each screen must be there for one.
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(resolve));
    setTimeout(resolve, 250);
  });
}

// Whether anything moved. It goes no further than the end as that is now.
async function scrollDown() {
  let hasMoved = false;
  for (const pane of scrollers()) {
    const end = pane.scrollHeight - pane.clientHeight;
    for (let screen = 0; screen < SCREENS_PER_STEP && pane.scrollTop < end - 2; screen++) {
      const from = pane.scrollTop;
      pane.scrollTo({ top: Math.min(from + pane.clientHeight, end), behavior: "instant" });
      if (pane.scrollTop === from) break;
      hasMoved = true;
      await nextFrame();
      noteLinks();
    }
  }
  return hasMoved;
}

function labelOf(button) {
  const text = button.innerText?.trim() || button.value || button.getAttribute("aria-label") || "";
  return (String(text).slice(0, 200).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

function isHarmless(button) {
  const target = button.closest("a[href]")?.getAttribute("href") ?? "";
  const staysHere = /^\s*(#[\w-]*|#!|javascript:.*)?\s*$/i.test(target);
  const inForm = button.closest("form,label,[form]");
  return staysHere && !inForm && !button.closest(DOES_MORE) && !button.closest(NOT_A_LIST);
}

// Whether like elements stand in a row, close to the button.
function isByAList(button) {
  const hasRows = (parent) => {
    const rows = [...parent.children].filter((row) => !row.contains(button));
    const tags = rows.filter((row) => row.innerText?.trim() || row.querySelector("img") || row.src);
    return new Set(tags.map((row) => row.localName)).size < tags.length;
  };
  let around = button;
  for (let up = 0; up < 4 && (around = around.parentElement ?? around.getRootNode().host); up++) {
    if (hasRows(around) || [...around.querySelectorAll("*")].slice(0, 2000).some(hasRows)) {
      return true;
    }
  }
  return false;
}

// The last on the page, which of nested elements is the innermost.
function moreButton() {
  return [...elements()].findLast(
    (button) =>
      button.matches(BUTTONS) &&
      !pressedInVain.has(button) &&
      MORE_LABEL.test(labelOf(button)) &&
      !button.querySelector(BUTTONS + ",form")?.innerText?.trim() &&
      !button.closest(":disabled,[aria-disabled=true]") &&
      button.getClientRects().length &&
      isHarmless(button) &&
      isByAList(button),
  );
}

// `hasGrown` is what the last step achieved. Returns "pressed", "scrolled", or null at the end.
async function step(hasGrown) {
  if (lastPressed && !hasGrown) pressedInVain.add(lastPressed);
  const hasMoved = await scrollDown();
  lastPressed = moreButton();
  lastPressed?.click();
  return lastPressed ? "pressed" : hasMoved ? "scrolled" : null;
}

const hasMore = () => Boolean(moreButton()) || ![...scrollers()].every(isAtEnd);
