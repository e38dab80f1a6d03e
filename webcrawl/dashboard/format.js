export const count = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const short = (n) =>
  n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
export const rate = (n) => (n >= 100 ? count(Math.round(n)) : n.toFixed(1));

export function size(bytes) {
  const [unit, length] = [["TB", 1e12], ["GB", 1e9], ["MB", 1e6], ["kB", 1e3]]
    .find(([, length]) => bytes >= length) ?? [];
  return unit ? `${(bytes / length).toFixed(1)} ${unit}` : `${Math.round(bytes)} B`;
}

export function span(seconds) {
  const [unit, length] = [["d", 86400], ["h", 3600], ["min", 60]]
    .find(([, length]) => seconds >= 2 * length) ?? [];
  return unit ? `${Number((seconds / length).toFixed(1))} ${unit}` : `${Math.round(seconds)} s`;
}

export const words = (name) => name.replaceAll("_", " ");
export const timeOfDay = () => new Date().toLocaleTimeString("en-GB");
export const sum = (numbers) => Object.values(numbers).reduce((total, n) => total + n, 0);
