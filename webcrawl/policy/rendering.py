"""Whether `render=auto` goes on sending a host's empty shells to the browser."""

from webcrawl.model.host_state import RenderStats

_TRIAL_RENDERS = 5  # in vain, before a host where none has paid is left alone
_LAPSE_RENDERS = 25  # in vain in a row, where some have paid
_RETRY_EVERY = 20


def is_worth_rendering(host: RenderStats) -> bool:
    """Ask once for each shell: a host that was given up is tried again now and then."""
    if host.in_vain < (_LAPSE_RENDERS if host.paid else _TRIAL_RENDERS):
        return True
    host.skipped += 1
    return host.skipped % _RETRY_EVERY == 0


def note_render(host: RenderStats, *, has_paid: bool) -> None:
    host.paid += has_paid
    host.in_vain = 0 if has_paid else host.in_vain + 1
