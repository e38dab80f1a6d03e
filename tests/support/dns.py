"""A DNS server on loopback."""

import socketserver
import threading

from dnslib import AAAA, QTYPE, RCODE, RR, A, DNSRecord

from tests.support.web import new_host


class DnsServer:
    """`records` maps a name to an address or a list of them. Other names don't exist."""

    def __init__(self, records, ttl=300):
        self.records = records
        self.ttl = ttl
        self.log = []  # (name, "A" or "AAAA")
        self.silent = False  # log queries, but don't answer
        self.silent_for = set()  # the same, for these names
        self.failing = set()  # the query types that get SERVFAIL
        self.host, self.port = new_host(), 0
        self._server = None

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    def names(self):
        """The names asked for, once for each look-up."""
        return [name for name, kind in self.log if kind == "A"]

    def start(self):
        self._server = socketserver.UDPServer((self.host, self.port), self._handle)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _handle(self, request, client, _server):
        packet, channel = request
        query = DNSRecord.parse(packet)
        name, kind = str(query.q.qname).rstrip(".").lower(), QTYPE[query.q.qtype]
        self.log.append((name, kind))
        if self.silent or name in self.silent_for:
            return
        reply = query.reply()
        if kind in self.failing:
            reply.header.rcode = RCODE.SERVFAIL
        elif (found := self.records.get(name)) is None:
            reply.header.rcode = RCODE.NXDOMAIN
        else:
            for address in [found] if isinstance(found, str) else found:
                record = AAAA if ":" in address else A
                if record.__name__ == kind:
                    answer = RR(query.q.qname, query.q.qtype, rdata=record(address), ttl=self.ttl)
                    reply.add_answer(answer)
        channel.sendto(reply.pack(), client)
