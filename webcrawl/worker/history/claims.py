"""Claiming a page's fingerprints before it is written, so that only one copy counts as first."""

import asyncio
from collections.abc import Callable

from webcrawl.extract.duplicates import ContentEntry
from webcrawl.worker.ledger import Abandoned, Ledger

_Waiting = tuple[list[int], asyncio.Future[list[ContentEntry]]]


class Claims:
    """The pages of one turn of the event loop go to the store together."""

    def __init__(self, ledger: Ledger, call_soon: Callable[[Callable[[], None]], None]) -> None:
        self._ledger = ledger
        self._call_soon = call_soon
        self._new: list[_Waiting] = []
        self._lost: list[_Waiting] = []
        self._is_abandoned = False

    async def claim(self, fingerprints: list[int]) -> list[ContentEntry]:
        """The cards of the committed pages that share a fingerprint.

        A page that loses a claim waits until the winner has committed or is fenced. The caller
        must end its claim, by `Batch.unclaimed`.
        """
        if self._is_abandoned:
            raise Abandoned
        cards: asyncio.Future[list[ContentEntry]] = asyncio.get_running_loop().create_future()
        if not self._new:
            self._call_soon(self._ask)
        self._new.append((fingerprints, cards))
        return await cards

    def after_commit(self) -> None:
        self._new, self._lost = self._lost + self._new, []
        self._ask()

    def abandon(self) -> None:
        self._is_abandoned = True
        for _, cards in (*self._new, *self._lost):
            if not cards.done():
                cards.set_exception(Abandoned())
        self._new, self._lost = [], []

    def _ask(self) -> None:
        self._new = [waiting for waiting in self._new if not waiting[1].done()]
        if not self._new:
            return
        ledger = self._ledger
        answers = ledger.store.claim(ledger.worker, [prints for prints, _ in self._new])
        asked, self._new = self._new, []
        for waiting, answer in zip(asked, answers, strict=True):
            if answer is None:
                self._lost.append(waiting)
                ledger.commit_soon()
            else:
                waiting[1].set_result([ContentEntry.from_json(card) for card in answer])
