import { draw, ratesOf } from "./charts.js";
import { count, counted, element, rate, size, span } from "./format.js";

const REFRESH_MS = 2000;
const SHOWN_REASONS = 5;
const STAGES = {
  queued: "Queued",
  waiting: "To retry",
  done: "Done",
  parked: "Parked",
  dead: "Dead",
  refused: "Refused",
};
const byId = (id) => document.getElementById(id);
const quiet = (text) => element("span", "quiet", text);
const fill = (id, nodes, otherwise) =>
  byId(id).replaceChildren(...(nodes.length ? nodes : [quiet(otherwise)]));
let latest;

function bar(className, fraction) {
  const filled = element("i", className);
  filled.style.width = `${Math.min(fraction, 1) * 100}%`;
  return element("div", "bar", filled);
}

function showFigures({ status: { totals, rates, states, ...status }, max_pages: limit }) {
  const figure = (label, value, note) =>
    element("div", "figure", quiet(label), element("strong", "", value), quiet(note));
  const share = totals.requests ? (100 * totals.failures) / totals.requests : 0;
  const budget = limit === null ? counted(totals.documents, "text") : `of ${count(limit)}`;
  byId("figures").replaceChildren(
    figure("Pages", count(totals.pages), budget),
    figure("Pages a second", rate(rates.pages), `${rate(rates.requests)} requests/s`),
    figure("Time left", status.seconds_left ? span(status.seconds_left) : "–",
      `for ${count(states.queued + states.waiting)} queued`),
    figure("Errors", count(totals.failures), `${share.toFixed(1)}% of requests`),
    figure("Received", size(totals.bytes), `${size(rates.bytes)}/s`),
    figure("Free disk", status.free_disk === null ? "–" : size(status.free_disk), "where it is least"),
  );
}

function showCharts() {
  const samples = latest?.history[byId("range").value] ?? [];
  draw(byId("throughput"), { done: ratesOf(samples, 1), dead: ratesOf(samples, 2) });
  draw(byId("queue"), { queued: samples.map(([time, , , queued]) => [time, queued]) });
}

function reasonLine({ reason, meaning, urls }) {
  const line = element("div", "pair", quiet(reason.replaceAll("_", " ")), count(urls));
  line.title = meaning;
  return line;
}

function showStages({ states, reasons }) {
  const stages = Object.entries(states);
  byId("known").textContent = `${count(stages.reduce((sum, [, urls]) => sum + urls, 0))} known`;
  byId("stages").replaceChildren(...stages.filter(([, urls]) => urls).map(([state, urls]) => {
    const part = element("i", state);
    part.style.flexGrow = urls;
    return part;
  }));
  byId("reasons").replaceChildren(...stages.map(([state, urls]) => {
    const rows = reasons.filter((row) => row.state === state);
    const rest = rows.splice(SHOWN_REASONS + (rows.length === SHOWN_REASONS + 1));
    if (rest.length) {
      const meaning = rest.map((row) => `${row.reason}: ${count(row.urls)}`).join("\n");
      rows.push({ reason: "others", meaning, urls: rest.reduce((sum, row) => sum + row.urls, 0) });
    }
    const head = element("div", "pair head", element("span", `key ${state}`, STAGES[state]), count(urls));
    return element("div", "", head, ...rows.map(reasonLine));
  }));
}

function showErrors({ reasons }) {
  const failed = new Map();
  for (const { state, meaning, urls } of reasons) {
    if (state === "dead" || state === "waiting") failed.set(meaning, (failed.get(meaning) ?? 0) + urls);
  }
  const rows = [...failed].sort(([, a], [, b]) => b - a);
  fill("errors", rows.map(([meaning, urls]) => element("div", "row",
    element("div", "pair", element("span", "", meaning), count(urls)),
    bar("dead", urls / rows[0][1]))), "No URL is dead or waiting for a retry.");
}

function showHosts({ hosts, waits }) {
  const held = Object.values(waits).reduce((sum, n) => sum + n, 0);
  byId("waits").textContent = held ? `the busiest; ${count(held)} held by workers` : "";
  const most = Math.max(1, ...hosts.map((host) => host.urls));
  const rows = hosts.map((host) => element("tr", "",
    element("td", "host", host.host, bar(host.parked ? "parked" : "queued", host.urls / most)),
    element("td", "number", count(host.urls)),
    element("td", "", host.parked && element("span", "tag parked", "parked"), host.waits_for,
      host.next_in >= 1 && quiet(` · ${span(host.next_in)} more`))));
  const none = element("tr", "", element("td", "quiet", "No host is being crawled."));
  byId("hosts").replaceChildren(...(rows.length ? rows : [none]));
}

function showWorkers({ workers, blocked, paused_hosts: paused }) {
  fill("workers", workers.map((worker) => element("div", "row",
    element("div", "pair",
      element("span", `key ${worker.is_alive ? "done" : "dead"}`, `${worker.machine} · ${worker.pid}`),
      worker.is_alive ? `${rate(worker.pages_per_second)} pages/s` : "silent"),
    quiet(`${counted(worker.hosts, "host")}, ${count(worker.in_flight)} in flight, ` +
      `seen ${span(worker.silent_for)} ago`))), "No worker is running.");
  const line = (tag) => (what) => element("div", "row", element("span", "tag parked", tag), what);
  const lines = [...blocked.map(line("blocked")), ...paused.map(line("paused"))];
  byId("steered").hidden = !lines.length;
  byId("steering").replaceChildren(...lines);
}

function showPhase(phase, notice) {
  Object.assign(byId("phase"), { textContent: phase, className: `pill ${phase}` });
  Object.assign(byId("notice"), { textContent: notice, hidden: !notice });
}

async function ask(path) {
  const answer = await (await fetch(path)).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

async function refresh() {
  try {
    const { status, name } = (latest = await ask("overview"));
    byId("name").textContent = name;
    document.title = `${count(status.totals.pages)} pages, ${status.phase} · webcrawl`;
    const limit = status.bottleneck ? `Bottleneck: ${status.bottleneck}. ${status.advice}` : "";
    showPhase(status.phase, status.outage ? "Our own network seems to be down." : limit);
    showFigures(latest);
    showCharts();
    for (const show of [showStages, showErrors, showHosts, showWorkers]) show(status);
  } catch (error) {
    document.title = "offline · webcrawl";
    showPhase("offline", `These figures are out of date: ${error.message}`);
  }
  setTimeout(refresh, REFRESH_MS);
}

function explanation(found) {
  const entry = (term, ...details) =>
    details[0] || details[0] === 0 ? [element("dt", "", term), element("dd", "", ...details)] : [];
  const step = (first, second) => element("div", "", quiet(`${first} `), second);
  return [
    element("h2", "", element("span", `tag ${found.state ?? "refused"}`, found.state ?? "never seen"), found.url),
    element("p", "", found.sentence),
    element("dl", "",
      ...entry("Title", found.title),
      ...entry("Rule", found.rule && element("code", "", found.rule)),
      ...entry("To change", found.remedy),
      ...entry("History", found.history),
      ...entry("Due", found.due),
      ...entry("Found by", ...found.chain.map(({ how, url }) => step(how, url))),
      ...entry("Attempts", ...found.attempts.map(({ date, outcome }) => step(date, outcome)))),
  ];
}

byId("ask").addEventListener("submit", async (event) => {
  event.preventDefault();
  const parts = await ask(`explain?url=${encodeURIComponent(byId("url").value)}`)
    .then(explanation, (error) => [element("p", "", error.message)]);
  const close = element("button", "close", "Close");
  close.addEventListener("click", () => (byId("answer").hidden = true));
  byId("answer").replaceChildren(close, ...parts);
  byId("answer").hidden = false;
});
byId("range").addEventListener("change", showCharts);
addEventListener("resize", showCharts);
refresh();
