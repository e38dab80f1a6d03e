"""Stopping a Redis store between any two of its calls to the server."""

import os
import signal

from webcrawl.store.redis.keyspace import Keyspace


class Died(Exception):
    pass


def die():
    raise Died


def watch(store, before_call):
    """The store makes its calls one by one, and `before_call` is shown each."""
    keys = store._keys

    def run(calls):
        answers = []
        for call in calls:
            before_call(call)
            answers += Keyspace.run(keys, [call])
        return answers

    keys.run, keys.defer = run, lambda call: run([call])


def interrupt(store, place, action):
    """Do `action` before the store's call of that number. Returns the calls, as they are made."""
    made = []

    def before_call(call):
        made.append(call)
        if len(made) == place + 1:
            action()

    watch(store, before_call)
    return made


def kill_in_commit(place, note):
    """For `before=`: kill the process before this call of its first commit that keeps a page.

    `note` gets the name of that call, or `after` if the commit had no more.
    """
    run, made = Keyspace.run, []

    def kill(name):
        note.write_text(name)
        os.kill(os.getpid(), signal.SIGKILL)

    def run_or_die(keys, calls):
        answers = []
        for call in calls:
            if made or (call.op == "commit" and call.args["tallies"].get("pages")):
                if len(made) == place:
                    kill(call.op)
                made.append(call)
            answers += run(keys, [call])
            if made and call.op == "close_entry":
                kill("after")
        return answers

    Keyspace.run, Keyspace.defer = run_or_die, lambda keys, call: run_or_die(keys, [call])
