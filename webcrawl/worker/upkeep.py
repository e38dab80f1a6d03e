"""Bringing stored URLs and hosts into line when a run starts, or its seeds or options change."""

import json
from collections.abc import Collection, Iterable

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import Revision
from webcrawl.worker.chores import Chores
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history import passes
from webcrawl.worker.intake import second_look
from webcrawl.worker.intake.prioritising import Prioritiser
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.outbound.failures import RUN_STARTED

_JUDGED_WITH = "judged_with"  # the rules that the refused URLs were last judged by
_HOLDS_THAT_OPTIONS_LIFT = (Reason.SITE_BUDGET, Reason.CRAWL_DELAY, Reason.BLOCKED, Reason.PAUSED)


class Upkeep:
    def __init__(
        self, crawl: Crawl, ledger: Ledger, chores: Chores, prioritiser: Prioritiser
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._chores = chores
        self._prioritiser = prioritiser

    def new_run(self) -> None:
        """Whatever was parked gets another try."""
        crawl = self._crawl
        crawl.set_values({RUN_STARTED: repr(crawl.store.now())})
        crawl.store.unpark_hosts()
        if any(state is State.PARKED for state, _ in crawl.store.counts().urls):
            self._look_again(crawl.store.urls(states=[State.PARKED]))

    def lift_holds(self) -> None:
        """Hosts whose hold still applies are soon parked again."""
        for reason in _HOLDS_THAT_OPTIONS_LIFT:
            self._crawl.store.unpark_hosts(reason)

    def apply_options(self) -> None:
        crawl = self._crawl
        rules = second_look.rules_in_force(crawl)
        lifted = second_look.lifted_reasons(json.loads(crawl.values.get(_JUDGED_WITH, "{}")), rules)
        if lifted:
            self._look_again(
                second_look.refused_for(crawl, lifted), {_JUDGED_WITH: json.dumps(rules)}
            )
        if swept_for := passes.sweep_needed(crawl):
            self._revise(passes.sweep(crawl, self._prioritiser), {passes.SWEPT_FOR: swept_for})

    def sites_came_into_scope(self, sites: Collection[str]) -> None:
        if refused := second_look.refused_for(self._crawl, second_look.LIFTED_BY_A_SEED, sites):
            self._look_again(refused)

    def _look_again(self, records: Iterable[UrlRecord], then: dict[str, str] | None = None) -> None:
        self._revise(second_look.requeue(self._crawl, records), then)

    def _revise(self, steps: Iterable[list[Revision]], then: dict[str, str] | None) -> None:
        async def revise() -> None:
            for revisions in steps:
                self._ledger.batch.revisions += revisions
                self._ledger.commit_now()
                await self._ledger.next_commit()
            if then:
                self._crawl.set_values(then)

        self._chores.start(revise(), then=self._ledger.commit_soon)
