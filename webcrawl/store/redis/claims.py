"""Claims on content fingerprints, so that just one of two duplicates becomes the original.

Each fingerprint is looked up and claimed in its own partition. A page that meets another's claim in
any of them gives all of its own back at once, so no two workers wait for each other. A claim ends
in the step that commits its fingerprint, after the page's URL and content entry are stored.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from webcrawl.store.redis.codec import key_text
from webcrawl.store.redis.keyspace import Call, Keyspace
from webcrawl.store.redis.packing import unpack


def claim(keys: Keyspace, worker: str, pages: Sequence[Sequence[int]]) -> list[list[str] | None]:
    calls = _calls(keys, "claim", worker, set(chain.from_iterable(pages)))
    # An entry's id, or True if it is claimed now, or False if it was claimed before.
    answers: dict[int, str | bool] = {}
    for call, found in zip(calls, keys.run(calls), strict=True):
        answers.update(zip(map(int, call.args["fingerprints"]), found, strict=True))

    matches: list[list[str] | None] = []
    for page in pages:
        own = [answers[fingerprint] for fingerprint in page]
        if all(own):
            answers.update((f, False) for f in page if answers[f] is True)  # for the later pages
            matches.append([key_text(int(id)) for id in dict.fromkeys(own) if id is not True])
        else:
            matches.append(None)

    if surplus := [fingerprint for fingerprint, answer in answers.items() if answer is True]:
        keys.run(_calls(keys, "unclaim", worker, surplus))
    entries = keys.look_up("cards", {id for match in matches for id in match or ()})
    return [match and [unpack(entries[id]) for id in match if id in entries] for match in matches]


def _calls(keys: Keyspace, op: str, worker: str, fingerprints: Iterable[int]) -> list[Call]:
    parts: dict[int, list[str]] = {}
    for fingerprint in fingerprints:
        parts.setdefault(keys.partition_of(key_text(fingerprint)), []).append(str(fingerprint))
    return [Call(p, op, {"fingerprints": some}, worker) for p, some in parts.items()]
