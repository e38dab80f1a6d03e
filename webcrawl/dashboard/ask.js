// A frozen server keeps the connection open, so only a deadline shows that it is gone.
export async function ask(path, seconds) {
  let answer;
  try {
    answer = await (await fetch(path, { signal: AbortSignal.timeout(1000 * seconds) })).json();
  } catch {
    throw new Error("the dashboard's server does not answer");
  }
  if (answer.error) throw Object.assign(new Error(answer.error), { noCrawl: answer.no_crawl });
  return answer;
}
