"""Translates Redis's errors: StoreUnavailable if waiting may mend them, or else CrawlError."""

from redis import exceptions

from webcrawl.model import CrawlError
from webcrawl.store.address import PASSWORD_VARIABLE, RedisAddress
from webcrawl.store.protocol import StoreUnavailable

_PASSING = (
    OSError,
    exceptions.ConnectionError,  # also while it loads its data
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.ClusterDownError,
    exceptions.TryAgainError,
    exceptions.AskError,
    exceptions.NoScriptError,
    exceptions.ExecAbortError,
)
# Errors that the client has no class for, or that older servers wrap in a script's.
_PASSING_WORDS = ("BUSY ", "MISCONF ", "NOREPLICAS ", "READONLY ", "LOADING ", "CLUSTERDOWN ")
_LOGIN_WORDS = ("invalid password", "invalid username-password", "no password is set")


def explain(error: Exception, address: RedisAddress) -> Exception:
    said = " ".join(str(error).split())
    # A server that lacks AUTH repeats its arguments.
    shown = "it does not know AUTH" if "auth" in said.lower() and "unknown" in said else said
    where = f"Redis at {address.server}"
    is_about_login = any(words in said.lower() for words in _LOGIN_WORDS)
    if is_about_login or isinstance(error, exceptions.AuthenticationError):
        if not address.password:
            return CrawlError(f"{where} needs a password: set {PASSWORD_VARIABLE}")
        if "without any password" in said or "no password is set" in said:
            return CrawlError(f"{where} has no password, but one was given")
        return CrawlError(f"{where} refused the password")
    if isinstance(error, exceptions.OutOfMemoryError) or "OOM command" in said:
        return CrawlError(
            f"{where} is out of memory. Nothing committed is lost: raise maxmemory and run again"
        )
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return CrawlError(
            f"the certificate of {where} is not trusted (add ?ssl_ca_certs=FILE): {shown}"
        )
    if isinstance(error, exceptions.MovedError) and not address.is_cluster:
        return CrawlError(f"{where} is part of a cluster: use redis+cluster://")
    if isinstance(error, exceptions.InvalidResponse):
        return CrawlError(f"the server at {address.server} does not answer like Redis")
    if isinstance(error, _PASSING) or any(word in said for word in _PASSING_WORDS):
        return StoreUnavailable(f"{where} is unavailable: {shown}")
    return CrawlError(f"cannot use {where}: {shown}")
