import { ask } from "./ask.js";
import { draw, ratesOf } from "./charts.js";
import { byId, show, withCode } from "./dom.js";
import { count, counted, sum, timeOfDay } from "./format.js";
import { closePanel, openPanel, refreshPanel } from "./panel.js";
import { showErrors, showFigures, showHosts, showSites, showStages, showWorkers } from "./sections.js";

const REFRESH_MS = 1000;
const PATIENCE_SECONDS = 3;
let latest;
let readAt;
let verdict = ""; // that the sites are narrowed to

function showCharts() {
  const samples = latest?.history[byId("range").value] ?? [];
  draw(byId("throughput"), { done: ratesOf(samples, 1), dead: ratesOf(samples, 2) });
  draw(byId("queue"), { queued: samples.map(([time, , , queued]) => [time, queued]) });
}

function showPhase(phase, tone, notice) {
  if (byId("phase").textContent !== phase) byId("phase").textContent = phase;
  byId("phase").className = `pill ${tone}`;
  Object.assign(byId("notice"), { className: tone, hidden: !notice });
  show("notice", ...withCode(notice));
  document.body.dataset.phase = phase;
}

// Green is only for a crawl that is getting pages, or that is known to have got them all.
function showLivePhase({ status: { phase, cause, next_step: step, bottleneck, advice }, sites }) {
  const limit = bottleneck ? `Bottleneck: ${bottleneck}. ${advice}` : "";
  if (phase !== "finished") {
    const isWell = phase === "running" && !cause;
    const tone = isWell ? "done" : phase === "stalled" ? "dead" : "waiting";
    showPhase(phase, tone, `${cause} ${step}`.trim() || limit);
    return;
  }
  const short = sites && sum(sites.verdicts) - (sites.verdicts.complete ?? 0);
  const notice = short ? `${count(short)} of ${counted(sum(sites.verdicts), "site")} fell short.` : "";
  showPhase(phase, short ? "waiting" : sites ? "done" : "refused", notice);
}

function showOverview(overview) {
  if (latest && latest.id !== overview.id) closePanel();
  [latest, readAt] = [overview, timeOfDay()];
  const { status, name, sites } = overview;
  show("name", name);
  document.title = `${count(status.totals.pages)} pages, ${status.phase} · webcrawl`;
  showLivePhase(overview);
  showFigures(overview);
  showSites(sites, verdict);
  showCharts();
  for (const section of [showStages, showErrors, showHosts, showWorkers]) section(status);
  refreshPanel();
}

function showAbsence({ message, noCrawl }) {
  document.title = `${noCrawl ? "waiting" : "offline"} · webcrawl`;
  if (noCrawl) {
    closePanel();
    showPhase("waiting", "refused", `Waiting: ${message} yet.`);
  } else {
    showPhase("offline", "dead", `Offline: ${message}.${readAt ? ` These figures are from ${readAt}.` : ""}`);
    show("workers", "Not known while offline.");
  }
}

const read = () => ask(`overview?verdict=${verdict}`, PATIENCE_SECONDS).then(showOverview, showAbsence);
const refresh = () => read().finally(() => setTimeout(refresh, REFRESH_MS));

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.open) {
    openPanel(button.dataset.open, button);
  } else if (button?.dataset.verdict) {
    verdict = button.dataset.verdict === verdict ? "" : button.dataset.verdict;
    read();
  }
});
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  openPanel(`explain?url=${encodeURIComponent(byId("url").value)}`, byId("url"));
});
byId("range").addEventListener("change", showCharts);
addEventListener("resize", showCharts);
refresh();
