"""Web Bot Auth: proving who sends a request, by an RFC 9421 signature with an Ed25519 key.

The key file is a JSON Web Key, with one more member: the origin that publishes its public half.
"""

import json
import secrets
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from webcrawl.policy.urls import origin_of, path_of, resolve

DIRECTORY_PATH = "/.well-known/http-message-signatures-directory"
DIRECTORY_TYPE = "application/http-message-signatures-directory+json"

_LABEL = "sig1"
_VALID_SECONDS = 300


class Signer:
    """A private key, and the `agent`: the HTTPS origin where sites look its public key up."""

    def __init__(self, agent: str, key: Ed25519PrivateKey | None = None) -> None:
        """With no key, a new one is made. Raises ValueError if `agent` is no HTTPS origin."""
        url = resolve(agent if "://" in agent else f"https://{agent}")
        if not (url and url.startswith("https:") and path_of(url) in ("/", DIRECTORY_PATH)):
            raise ValueError("expected an HTTPS origin with no path, such as https://example.org")
        self.agent = origin_of(url)
        self._key = key or Ed25519PrivateKey.generate()
        x = _encoded(self._key.public_key().public_bytes_raw())
        members = {"crv": "Ed25519", "kty": "OKP", "x": x}  # in the order of RFC 7638
        self.key_id = _encoded(sha256(json.dumps(members, separators=(",", ":")).encode()).digest())
        self._public = members | {"kid": self.key_id, "use": "sig"}

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            members = json.loads(text)
            if "keys" not in members:
                key = Ed25519PrivateKey.from_private_bytes(urlsafe_b64decode(members["d"] + "=="))
                signer = cls(members["signature_agent"], key)
                if members["x"] == signer._public["x"]:
                    return signer
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        is_directory = '"keys"' in text
        what = "the directory to publish, not the private key" if is_directory else "not a key"
        raise ValueError(f"it is {what} that `webcrawl keygen` made")

    def to_json(self) -> str:
        private = {"d": _encoded(self._key.private_bytes_raw()), "signature_agent": self.agent}
        return json.dumps(self._public | private, indent=2) + "\n"

    def directory(self) -> str:
        return json.dumps({"keys": [self._public]}, indent=2) + "\n"

    def headers(self, method: str, url: str, now: float) -> dict[str, str]:
        agent = f'{_LABEL}="{self.agent}"'
        # The whole Signature-Agent field is covered. Covering just its member, by `;key=`, is read
        # in two ways by the verifiers in use.
        covered = {
            "@authority": url.split("/", 3)[2],
            "@method": method,
            "@path": path_of(url),
            "signature-agent": agent,
        }
        names = " ".join(f'"{name}"' for name in covered)
        parameters = (
            f"({names});created={int(now)};expires={int(now) + _VALID_SECONDS};"
            f'keyid="{self.key_id}";alg="ed25519";'
            f'nonce="{b64encode(secrets.token_bytes(64)).decode()}";tag="web-bot-auth"'
        )
        lines = (covered | {"@signature-params": parameters}).items()
        base = "\n".join(f'"{name}": {value}' for name, value in lines)
        return {
            "Signature-Agent": agent,
            "Signature-Input": f"{_LABEL}={parameters}",
            "Signature": f"{_LABEL}=:{b64encode(self._key.sign(base.encode())).decode()}:",
        }


def _encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
