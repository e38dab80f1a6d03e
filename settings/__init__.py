from .default import *  # noqa: F403
