"""Seeded, awkward URLs and request bodies, for comparing our index keys with pywb's."""

import json
import random
from urllib.parse import urlencode

from webcrawl.policy.urls import resolve_with_route

_HOSTS = ["a.org", "WWW.a.org", "www2.b.a.org:8080", "a.org.", "bücher.de", "127.0.0.1", "[::1]:81"]
_PIECES = [
    *"aB1/////.,:()'[]+ ;=&&??%#é~|",
    *["%2C", "%3a", "%28", "%27", "%2F", "%2e", "%2E%2e", "%25", "%2520", "%23", "%26", "%3D"],
    *["%00", "%FF", "%7F", "%3F", "a%5B%5D=1", "page=1&page2=2", "..", "#/route", "x.aspx"],
    *[f"{name}={'aB' * 16}" for name in ("sid", "PHPSESSID", "jsessionid")],
    *[
        f"(S({'a1' * 12}))/",
        f"({'a1' * 12})/",
        "CFID=1&CFTOKEN=2",
        f"ASPSESSIONIDabcdefgh={'x' * 24}",
    ],
]


def awkward_urls(count):
    chance = random.Random(1)
    for _ in range(count):
        rest = "".join(chance.choices(_PIECES, k=chance.randrange(9)))
        yield resolve_with_route(
            f"{chance.choice(['http', 'https'])}://{chance.choice(_HOSTS)}/{rest}"
        )


def awkward_bodies(count):
    """Pairs of a content type and a body."""
    chance = random.Random(2)

    def word():
        return "".join(chance.choices(_PIECES, k=chance.randrange(3)))

    def value(depth):
        kinds = [word, lambda: chance.choice([True, False, None, 0, 7, 2.0, 1.5, ""])]
        if depth:
            kinds.append(lambda: [value(depth - 1) for _ in range(chance.randrange(4))])
            kinds.append(
                lambda: {chance.choice(["a", "b", word()]): value(depth - 1) for _ in "123"}
            )
        return chance.choice(kinds)()

    for _ in range(count):
        part = f'--x\r\nContent-Disposition: form-data; name="a"\r\n\r\n{word()}\r\n'
        yield chance.choice(
            [
                ("application/json; charset=utf-8", json.dumps({"v": value(3)}).encode()),
                ("application/json", word().encode()),
                (
                    "text/plain;charset=UTF-8",
                    chance.choice([json.dumps(value(2)), word()]).encode(),
                ),
                (
                    "application/x-www-form-urlencoded",
                    urlencode({word(): word(), "b": word()}).encode(),
                ),
                ("multipart/form-data; boundary=x", f"{part}{part}--x--\r\n".encode()),
                ("application/octet-stream", chance.randbytes(chance.choice([0, 5, 5000]))),
            ]
        )
