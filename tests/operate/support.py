"""Running the operating commands on the crawl in a `Crawls` folder."""

import json
from contextlib import closing

from tests.support.crawls import Output, wait_until
from webcrawl.operate import presence
from webcrawl.report.status import read_status


def _be_patient():
    """A steering command then returns when the workers have its change, on a busy machine too."""
    presence._PATIENCE = 60


class Operator:
    def __init__(self, crawls):
        self._crawls = crawls
        self.output = Output(crawls.out)

    def __call__(self, *words, **settings):
        return self.raw(*words, **settings).decode()

    def raw(self, *words, **settings):
        run = self._crawls.command(*words, **{"before": _be_patient} | settings)
        assert run.status == 0, run.stdout.decode(errors="replace") + run.log
        return run.stdout

    def json(self, *words):
        return json.loads(self(*words, "--json"))

    def rows(self, *words):
        return [json.loads(line) for line in self("list", *words, "--json").splitlines()]

    def sites(self, *words):
        rows = map(json.loads, self("sites", *words, "--json").splitlines())
        return {row["site"]: row for row in rows}

    def fails(self, *words):
        """Its message, which must be one line."""
        run = self._crawls.command(*words)
        assert run.status != 0 and not run.stdout
        [line] = run.log.splitlines()
        return line

    def wait_for(self, condition):
        """For a condition on the crawl's status."""
        state = self._crawls.out / "state"
        wait_until(lambda: any(state.glob("*.lock")))
        crawl = self.output.open()
        with closing(crawl.store):
            wait_until(lambda: crawl.reload() or condition(read_status(crawl)))

    def wait_until_idle(self):
        self.wait_for(lambda s: s.totals["pages"] and not s.states["queued"] + s.states["waiting"])
