"""The frontier decides what is fetched, and when. Start at `frontier.py`, which maps the rest."""
