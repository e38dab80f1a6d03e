"""`webcrawl dashboard`"""

from argparse import Namespace
from contextlib import closing, suppress

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.cli.operating import configure_common
from webcrawl.dashboard.server import Dashboard
from webcrawl.dashboard.source import Source

_PORT = 8642


def configure(parser: Parser) -> None:
    parser.add_argument("--port", type=int, default=_PORT, help=f"0 for any (default: {_PORT})")
    configure_common(parser, "dashboard --out crawl", has_json=False)


def run(arguments: Namespace) -> int:
    with (
        closing(Source(options_given(arguments))) as source,
        Dashboard(source, arguments.port) as server,
        suppress(KeyboardInterrupt),
    ):
        print(f"Serving {server.url} and {server.url}metrics until Ctrl-C.", flush=True)
        server.serve_forever()
    return 0
