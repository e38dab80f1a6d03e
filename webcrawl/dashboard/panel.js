// The side panel: a URL's explanation, a site, or sample URLs. It says when it was last read.
import { ask } from "./ask.js";
import { byId, element, opener, quiet, show } from "./dom.js";
import { count, counted, timeOfDay } from "./format.js";
import { hostState, reasonLine, verdictTag } from "./sections.js";

const REFRESH_MS = 2000;
const PATIENCE_SECONDS = 60; // samples can take a scan
let trail = []; // the paths opened since it was last closed
let nextReading = 0;
let openedFrom;

const code = (text) => text && element("code", "", text);
const entry = (term, ...details) =>
  details[0] ? [element("dt", "", term), element("dd", "", ...details)] : [];
const step = (first, second) => element("div", "", quiet(`${first} `), second);

const VIEWS = {
  explain: (found) => [
    element("h2", "", element("span", `tag ${found.state ?? "refused"}`, found.state ?? "never seen"), found.url),
    element("p", "", found.sentence),
    element("dl", "",
      ...entry("Title", found.title),
      ...entry("Rule", code(found.rule)),
      ...entry("To change", found.remedy),
      ...entry("History", found.history),
      ...entry("Due", found.due),
      ...entry("Found by", ...found.chain.map(({ how, url }) => step(how, url))),
      ...entry("Attempts", ...found.attempts.map(({ date, outcome }) => step(date, outcome)))),
  ],
  site: ({ site, row, hosts, reasons, is_running: isRunning }) => [
    element("h2", "", row && verdictTag(row.verdict), site),
    element("p", "", row ? row.why || "Nothing is known to be missing." : "It has no verdict yet, or no seed."),
    element("dl", "",
      ...entry("Remedy", code(row?.remedy)),
      ...entry("Gave", row && `${counted(row.pages, "page")} and ${counted(row.documents, "text")}, ` +
        `for ${counted(row.requests, "request")}`),
      ...entry("Sitemap", row?.sitemap_urls && `${count(row.sitemap_held)} of ${count(row.sitemap_urls)} held`),
      ...entry("Hosts", ...hosts.map((host) =>
        element("div", "", `${host.host}: `, ...hostState(host, isRunning)))),
      ...entry("URLs", ...reasons.map((reason) => reasonLine(reason, site)))),
  ],
  samples: ({ meaning, urls }) => [
    element("h2", "", `Sample URLs: ${meaning}`),
    ...urls.map(({ url, detail }) =>
      element("p", "", opener("explain", { url }, "", url), detail && quiet(` ${detail}`))),
    !urls.length && element("p", "", "There is none at the moment."),
  ],
};

async function read() {
  const path = trail.at(-1);
  nextReading = Infinity;
  const parts = await ask(path, PATIENCE_SECONDS)
    .then(VIEWS[path.split("?")[0]], (error) => [element("p", "", error.message)]);
  nextReading = performance.now() + REFRESH_MS;
  if (path !== trail.at(-1)) return;
  show("answer", ...parts);
  if (!byId("answer").classList.contains("held")) show("answer-time", `as of ${timeOfDay()}`);
}

function turnTo(paths) {
  trail = paths;
  byId("panel").hidden = !trail.length;
  byId("back").hidden = trail.length < 2;
  byId("answer").replaceChildren();
  byId("answer-time").replaceChildren("reading…");
  if (trail.length) read();
}

export function openPanel(path, from) {
  const isWithin = byId("panel").contains(from);
  if (!isWithin) openedFrom = from;
  turnTo(isWithin ? [...trail, path] : [path]);
  byId("panel").focus();
}

export function closePanel() {
  if (!trail.length) return;
  turnTo([]);
  openedFrom?.focus();
}

// Samples are read once, since they would change under the pointer.
export function refreshPanel() {
  if (trail.length && performance.now() > nextReading && !trail.at(-1).startsWith("samples")) read();
}

byId("close").addEventListener("click", closePanel);
byId("back").addEventListener("click", () => turnTo(trail.slice(0, -1)));
addEventListener("keydown", (event) => event.key === "Escape" && closePanel());
