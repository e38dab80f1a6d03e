"""The way back: a reply is sorted, read and written."""
