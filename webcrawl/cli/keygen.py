"""`webcrawl keygen`: make the key that signs requests, and the directory file to publish."""

import os
import shlex
from functools import partial
from pathlib import Path

from webcrawl.cli.arguments import Parser
from webcrawl.credentials.signing import DIRECTORY_PATH, DIRECTORY_TYPE, Signer
from webcrawl.model import CrawlError


def run_keygen(parser: Parser) -> None:
    parser.epilog = "example:\n  webcrawl keygen https://crawler.example.org"
    parser.add_argument("origin", metavar="ORIGIN", help="your HTTPS site, which will publish it")
    meaning = "the private key; the directory goes beside it (default: %(default)s)"
    parser.add_argument("--key", default="signing-key.json", metavar="FILE", help=meaning)
    arguments = parser.parse()
    try:
        signer = Signer(arguments.origin)
    except ValueError as error:
        raise CrawlError(f"bad value {arguments.origin!r} for ORIGIN: {error}") from None

    key = Path(arguments.key)
    directory = key.parent / Path(DIRECTORY_PATH).name
    if existing := next(filter(Path.exists, (key, directory)), None):
        raise CrawlError(f"{existing} exists, and is not replaced; use --key with another folder")
    try:
        key.parent.mkdir(parents=True, exist_ok=True)
        with open(key, "x", opener=partial(os.open, mode=0o600)) as file:
            file.write(signer.to_json())
        directory.write_text(signer.directory())
    except OSError as error:
        raise CrawlError(f"cannot write {error.filename}: {error.strerror}") from None
    print(f"Keep {key} secret.")
    print(f"Publish {directory} at {signer.agent}{DIRECTORY_PATH}, as {DIRECTORY_TYPE}.")
    print(f"Then crawl with --signing-key {shlex.quote(str(key))}.")
