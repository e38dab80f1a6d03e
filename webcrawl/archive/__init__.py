"""The WARC and text files, and their index."""
