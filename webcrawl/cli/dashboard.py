"""`webcrawl dashboard`: serve the live page until Ctrl-C."""

from contextlib import closing, suppress

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.cli.operating import parse_common
from webcrawl.dashboard.server import Dashboard
from webcrawl.dashboard.source import Source

_PORT = 8642


def run_dashboard(parser: Parser) -> None:
    parser.add_argument("--port", type=int, default=_PORT, help=f"0 for any (default: {_PORT})")
    arguments = parse_common(parser, "dashboard --out crawl", has_json=False)
    with (
        closing(Source(options_given(arguments))) as source,
        Dashboard(source, arguments.port) as server,
        suppress(KeyboardInterrupt),
    ):
        print(f"Serving {server.url} and {server.url}metrics until Ctrl-C.", flush=True)
        server.serve_forever()
