// The page's cards, each drawn from the latest overview.
import { byId, element, opener, quiet, show } from "./dom.js";
import { count, counted, rate, size, span, sum, words } from "./format.js";

const STAGES = {
  queued: "Queued",
  waiting: "To retry",
  done: "Done",
  parked: "Parked",
  dead: "Dead",
  refused: "Refused",
};
const TONES = { complete: "done", unfinished: "queued", budget_spent: "waiting", moved: "parked" };

const cell = (className, ...children) => element("td", className, ...children);
// A narrow window has no table heads, and shows the unit instead.
const numberCell = (number, unit) => cell("number", count(number), element("span", "unit", ` ${unit}`));
const orElse = (nodes, otherwise) => (nodes.length ? nodes : [quiet(otherwise)]);
export const verdictTag = (verdict) => element("span", `tag ${TONES[verdict] ?? "dead"}`, words(verdict));

function lastRow(columns, text) {
  const only = cell("quiet", text);
  only.colSpan = columns;
  return element("tr", "", only);
}

function bar(className, fraction) {
  const filled = element("i", className);
  filled.style.width = `${Math.min(fraction, 1) * 100}%`;
  return element("span", "bar", filled);
}

export function showFigures({ status: { totals, rates, states, ...status }, max_pages: limit }) {
  const figure = (label, value, note) =>
    element("div", "figure", quiet(label), element("strong", "", value), quiet(note));
  const texts = totals.documents - totals.displaced;
  const budget = limit === null ? counted(texts, "text") : `of ${count(limit)}`;
  const share = status.error_share === null ? "–" : `${(100 * status.error_share).toFixed(1)}%`;
  const sooner = status.seconds_left_without_failing;
  show("figures",
    figure("Pages", count(totals.pages), budget),
    figure("Pages a second", rate(rates.pages), `${rate(rates.requests)} requests/s`),
    figure("Time left", status.seconds_left ? span(status.seconds_left) : "–",
      sooner ? `${span(sooner)} without failing hosts` : `for ${count(states.queued + states.waiting)} queued`),
    figure("Error rate now", share, `${counted(totals.failures, "error")} in all`),
    figure("Received", size(totals.bytes), `${size(rates.bytes)}/s`),
    figure("Free disk", status.free_disk === null ? "–" : size(status.free_disk), "where it is least"),
  );
}

export function showSites(sites, chosen) {
  if (!sites) {
    show("verdicts");
    show("sites", lastRow(5, "Counting…"));
    return;
  }
  const age = sites.age > 5 ? `, as of ${span(sites.age)} ago` : "";
  const total = counted(sum(sites.verdicts), "site");
  show("site-count", `${sites.is_partial ? "the first " : ""}${total}${age}`);
  show("verdicts", ...Object.entries({ ...(chosen && { [chosen]: 0 }), ...sites.verdicts })
    .map(([verdict, number]) => {
      const button = element("button", `tag ${TONES[verdict] ?? "dead"}`, `${count(number)} ${words(verdict)}`);
      button.dataset.verdict = verdict;
      button.setAttribute("aria-pressed", verdict === chosen);
      return button;
    }));
  const rows = sites.rows.map((row) => element("tr", "",
    cell("", opener("site", { host: row.site }, "", row.site)),
    cell("verdict", verdictTag(row.verdict)),
    numberCell(row.pages, row.pages === 1 ? "page" : "pages"),
    numberCell(row.missing, "missing"),
    cell("", row.why)));
  const more = sites.more && lastRow(5, `and ${count(sites.more)} more; webcrawl sites lists them all`);
  show("sites", ...rows, more || null);
}

export const reasonLine = ({ state, reason, meaning, urls }, site = "") =>
  opener("samples", { state, reason, site }, "pair",
    element("span", "", site && element("span", `tag ${state}`, state), meaning), count(urls));

export function showStages({ states, reasons }) {
  const stages = Object.entries(states);
  show("known", `${count(sum(states))} known; choose a line to see some`);
  show("stages", ...stages.filter(([, urls]) => urls).map(([state, urls]) => {
    const part = element("i", state);
    part.style.flexGrow = urls;
    return part;
  }));
  show("reasons", ...stages.map(([state, urls]) => element("div", "",
    element("div", "pair head", element("span", `key ${state}`, STAGES[state]), count(urls)),
    ...reasons.filter((row) => row.state === state).map((row) => reasonLine(row)))));
}

export function showErrors({ errors }) {
  const most = Math.max(...errors.map((row) => row.urls), 1);
  show("errors", ...orElse(errors.map(({ reason, meaning, urls, hosts }) => element("div", "row",
    opener("samples", { reason }, "pair", element("span", "", meaning),
      (hosts ? `${counted(hosts, "host")}, ` : "") + counted(urls, "URL")),
    bar("dead", urls / most))), "No URL is dead, and no host is failing."));
}

export function hostState(host, isRunning) {
  const tag = host.parked ? "parked" : host.failing && "failing";
  let when = host.next_in >= 1 && `${span(host.next_in)} more`;
  if (host.failing && !isRunning) when = "next try in the next run";
  else if (host.failing) when = when ? `next try in ${span(host.next_in)}` : "next try now";
  else if (host.parked && !when) when = "until the next run, or a remedy";
  return [
    tag ? element("span", `tag ${tag}`, tag) : quiet("waits for "),
    host.waits_for,
    when && quiet(` · ${when}`),
  ];
}

export function showHosts({ hosts, waits, workers, failing_hosts: failing, parked_hosts: parked }) {
  const held = sum(waits);
  show("waits", held ? `in trouble, then the busiest; ${count(held)} held by workers` : "");
  const most = Math.max(1, ...hosts.map((host) => host.urls));
  const isRunning = workers.some((worker) => worker.is_alive);
  const rows = hosts.map((host) => element("tr", "",
    cell("host", opener("site", { host: host.host }, "", host.host),
      bar(host.parked ? "parked" : host.failing ? "dead" : "queued", host.urls / most)),
    numberCell(host.urls, host.urls === 1 ? "URL" : "URLs"),
    cell("", ...hostState(host, isRunning))));
  const unnamed = Object.entries({ failing, parked })
    .map(([kind, numbers]) => [kind, sum(numbers) - hosts.filter((host) => host[kind]).length])
    .filter(([, number]) => number > 0)
    .map(([kind, number]) => lastRow(3, `and ${count(number)} more ${kind}`));
  rows.splice(hosts.filter((host) => host.parked || host.failing).length, 0, ...unnamed);
  show("hosts", ...(rows.length ? rows : [lastRow(3, "No host is being crawled.")]));
}

export function showWorkers({ workers, blocked, paused_hosts: paused }) {
  show("workers", ...orElse(workers.map((worker) => element("div", "row",
    element("div", "pair",
      element("span", `key ${worker.is_alive ? "done" : "dead"}`, `${worker.machine} · ${worker.pid}`),
      worker.is_alive ? `${rate(worker.pages_per_second)} pages/s` : "silent"),
    quiet(`${counted(worker.hosts, "host")}, ${count(worker.in_flight)} in flight, ` +
      `seen ${span(worker.silent_for)} ago`))), "No worker is running."));
  const line = (tag) => (what) => element("div", "row", element("span", "tag parked", tag), what);
  const lines = [...blocked.map(line("blocked")), ...paused.map(line("paused"))];
  byId("steered").hidden = !lines.length;
  show("steering", ...lines);
}
