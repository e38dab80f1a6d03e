"""PDF text beside poppler's pdftotext, as word F1: python -m benchmarks.pdfs FOLDER."""

import argparse
import gzip
import subprocess
import time
from pathlib import Path
from statistics import mean
from unicodedata import normalize

from benchmarks.corpus import f1
from webcrawl.extract.pdf import read_pdf

FEWEST_WORDS = 100  # a file with fewer is a figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="is searched for .pdf and .pdf.gz files")
    paths = sorted(parser.parse_args().folder.rglob("*.pdf*"))
    scores, seconds, pages = {}, 0.0, 0
    for path in (path for path in paths if path.is_file() and not path.is_symlink()):
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        output = subprocess.run(["pdftotext", "-", "-"], input=body, capture_output=True).stdout
        theirs = normalize("NFKC", output.decode(errors="replace"))
        if len(theirs.split()) >= FEWEST_WORDS:
            start = time.process_time()
            ours = read_pdf(body, wants_text=True).text
            seconds += time.process_time() - start
            scores[path], pages = f1(normalize("NFKC", ours), theirs), pages + theirs.count("\f")
    print(f"{len(scores)} files of {pages:,} pages, at {seconds / pages * 1000:.1f} ms a page")
    print(f"Word F1: {mean(scores.values()):.3f}. The lowest:")
    for path in sorted(scores, key=scores.__getitem__)[:8]:
        print(f"  {scores[path]:.3f} {path.name}")


if __name__ == "__main__":
    main()
