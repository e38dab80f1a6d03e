"""What a response yields: a page, its links, its archive records and its text.

`processor.py` has the steps in order.
"""
