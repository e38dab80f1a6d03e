"""Take an export's English shards through datatrove: filter, mask, and deduplicate paragraphs.

pip install 'datatrove[io,processing]' spacy
python refine.py corpus/data/en refined --tasks 8
"""

import argparse
from functools import partial

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import dedup, filters
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader, ParquetReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.text import TextNormConfig

# For a cluster, change this one line; docs/text.md shows how.
Executor = partial(LocalPipelineExecutor, workers=-1)

# A paragraph is a line. Short ones, such as headings, may repeat.
PARAGRAPHS = dedup.SentDedupConfig(
    n_sentences=1,
    split_sentences=False,
    min_words_to_remove_span=8,
    norm_config=TextNormConfig(norm_numbers=False),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shards", help="a folder of one language's Parquet shards")
    parser.add_argument("out", help="gets the result in final/, and the steps to it beside that")
    parser.add_argument("--tasks", type=int, default=4, help="each takes whole shards")
    arguments = parser.parse_args()
    out, tasks = arguments.out, arguments.tasks
    filtered, hashes, repeats = f"{out}/filtered", f"{out}/hashes", f"{out}/repeats"
    stages = {
        "filter": [
            ParquetReader(arguments.shards, glob_pattern="*.parquet"),
            filters.GopherRepetitionFilter(),
            filters.GopherQualityFilter(),
            filters.C4QualityFilter(filter_no_terminal_punct=False),
            filters.FineWebQualityFilter(),
            PIIFormatter(),
            JsonlWriter(filtered),
        ],
        # Repeats are noted by position, so "hash" and "remove" must read the same files alike.
        "hash": [JsonlReader(filtered), dedup.SentenceDedupSignature(hashes, config=PARAGRAPHS)],
        "find": [dedup.SentenceFindDedups(hashes, repeats, config=PARAGRAPHS)],
        "remove": [
            JsonlReader(filtered),
            dedup.SentenceDedupFilter(repeats, config=PARAGRAPHS),
            JsonlWriter(f"{out}/final"),
        ],
    }
    stage = None
    for name, steps in stages.items():
        count = 1 if name == "find" else tasks
        stage = Executor(steps, tasks=count, logging_dir=f"{out}/logs/{name}", depends=stage)
    stage.run()


if __name__ == "__main__":
    main()
