"""Downloads FTP files and listings, and reports each outcome as an HTTP status."""

import re

import pycurl

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.transfer import Transfer

LISTING_TYPE = "text/x-ftp-listing"
_FINAL_LINE = re.compile(rb"([1-5][0-9][0-9]) (.*)", re.DOTALL)
_SIZE, _GOODBYE, _UNAVAILABLE = 213, 221, 550
# 550 covers both missing and forbidden; only its wording tells them apart.
_DENIED = re.compile(rb"permission|privilege|denied|not allowed|forbidden", re.IGNORECASE)


class FtpTransfer(Transfer):
    """One FTP download. A folder named without its final slash gives a 301."""

    _answer = (0, b"")  # the code and text of the server's latest FTP reply
    _size: int | None = None

    async def run(self) -> None:
        request, response, setopt = self.request, self.response, self.curl.setopt
        path = request.target.partition("?")[0]
        self._is_listing = path.endswith("/")
        response.exchange.protocol = "ftp"
        setopt(pycurl.URL, (request.origin + path).encode())
        # Data comes from the address that the guard passed, whatever the server names.
        setopt(pycurl.FTP_SKIP_PASV_IP, 1)
        if request.fetch.credentials:
            user, password = (part.encode() for part in request.fetch.credentials)
            setopt(pycurl.USERNAME, user)
            setopt(pycurl.PASSWORD, password)
        self.deliver(pycurl.HEADERFUNCTION, self._on_line)
        self.deliver(pycurl.WRITEFUNCTION, self._on_data)

        code, message = await self.perform()
        if not code:
            self._on_data(b"")
        elif response.has_head:
            raise FetchFailed(Reason.CONNECTION_LOST, message)
        elif code == pycurl.E_URL_MALFORMAT:  # a control character in the name
            response.exchange.status = 404
        elif self._answer[0] >= 400:
            await self._explain_refusal(request.origin + path)
        elif code == pycurl.E_FTP_WEIRD_SERVER_REPLY:
            raise FetchFailed(Reason.BAD_RESPONSE, message)
        elif self._answer[0]:
            raise FetchFailed(Reason.CONNECTION_LOST, message)
        else:
            raise self.connection_failure(code, message)

    async def _explain_refusal(self, url: str) -> None:
        exchange = self.response.exchange
        code, text = self._answer
        if code < 500:
            exchange.status = 503
        elif code == _UNAVAILABLE and not self._is_listing and await self._can_enter(f"{url}/"):
            exchange.status = 301
            exchange.headers = [("location", f"{url}/")]
        else:
            exchange.status = 404 if code == _UNAVAILABLE and not _DENIED.search(text) else 403

    async def _can_enter(self, url: str) -> bool:
        self._pool.release(self.curl)
        self.curl.setopt(pycurl.URL, url.encode())
        self.curl.setopt(pycurl.NOBODY, 1)  # only changes directory
        self.deliver(pycurl.WRITEFUNCTION, lambda data: None)
        code, _ = await self.perform()
        return not code

    def _on_line(self, line: bytes) -> None:
        self.response.count_head(line)
        match = _FINAL_LINE.match(line)
        if match is None or int(match[1]) == _GOODBYE:
            return
        self.connected = True
        code, text = self._answer = int(match[1]), match[2].strip()
        if code == _SIZE and text.isdigit():
            self._size = int(text[:30])

    def _on_data(self, data: bytes) -> None:
        if not self.response.has_head:
            if self._is_listing:
                self.response.exchange.headers = [("content-type", LISTING_TYPE)]
            self.response.begin_body(200, self._size)
        self.response.add_body(data)
