"""Other people's servers, started on loopback for one test."""

import os
import shutil
import socket
import subprocess
import threading
import time
import warnings
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import trustme

from tests.support.dns import DnsServer
from tests.support.web import new_host

_PACKAGES = {"nginx": "nginx-light", "tinyproxy": "tinyproxy-bin"}


def require(program):
    """The program's path. Without it the test is skipped, or fails if CI is set."""
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    if path is None:
        reason = f"needs {program}: apt-get install {_PACKAGES.get(program, program)}"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return path


def free_port(host):
    with socket.create_server((host, 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Server:
    scheme: str
    host: str
    port: int
    root: Path | None = None  # the folder it serves
    log_file: Path | None = None

    @property
    def origin(self):
        return f"{self.scheme}://{self.host}:{self.port}"

    def url(self, path="/"):
        return self.origin + path

    @property
    def log(self):
        return self.log_file.read_text().splitlines()


@contextmanager
def running(command, host, port):
    """Run a program, from when it listens until the block ends."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 20
        while True:
            with socket.socket() as probe:
                if probe.connect_ex((host, port)) == 0:
                    break
            assert process.poll() is None, f"{command[0]} exited"
            assert time.monotonic() < deadline, f"{command[0]} did not start"
            time.sleep(0.01)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def run_nginx(folder, ca, root=None, config=""):
    """HTTP/2 over TLS, serving `root` or a new folder. `config` joins the server block."""
    program, host = require("nginx"), new_host()
    server = Server("https", host, free_port(host), root or folder / "www", folder / "access.log")
    folder.mkdir(parents=True, exist_ok=True)
    server.root.mkdir(exist_ok=True)
    ca.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
        events {{}}
        http {{
            {" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)}
            types {{ text/html html; text/plain txt; text/css css; }}
            log_format brief '$connection $request $status';
            access_log {server.log_file} brief;
            server {{
                listen {host}:{server.port} ssl http2;
                ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.pem;
                root {server.root};
                {config}
            }}
        }}""")
    with running([program, "-e", "stderr", "-c", folder / "nginx.conf"], host, server.port):
        yield server


@contextmanager
def run_tinyproxy(folder, login=None):
    """An HTTP proxy. `login` is the (user, password) that it demands."""
    program, host = require("tinyproxy"), new_host()
    folder.mkdir(parents=True, exist_ok=True)
    server = Server("http", host, free_port(host), log_file=folder / "proxy.log")
    lines = [f"Listen {host}", f"Port {server.port}", f'LogFile "{server.log_file}"']
    lines += ["LogLevel Connect", "Timeout 30"]
    if login:
        lines.append(f"BasicAuth {' '.join(login)}")
    (folder / "proxy.conf").write_text("\n".join(lines) + "\n")
    with running([program, "-d", "-c", folder / "proxy.conf"], host, server.port):
        yield server


@contextmanager
def run_ftp(folder, login=None, permissions="elr", **handler_attributes):
    """FTP, anonymous unless `login` is a (user, password). Its log lists the commands."""
    with warnings.catch_warnings(action="ignore"):  # it imports the deprecated asyncore
        from pyftpdlib.authorizers import DummyAuthorizer
        from pyftpdlib.handlers import FTPHandler
        from pyftpdlib.ioloop import IOLoop
        from pyftpdlib.servers import FTPServer

    host, root, log_file = new_host(), folder / "files", folder / "ftp.log"
    root.mkdir(parents=True)
    log_file.touch()

    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()
        auth_failed_timeout = 0

        def pre_process_command(self, line, cmd, arg):
            with log_file.open("a") as log:
                print(line, file=log)
            super().pre_process_command(line, cmd, arg)

    Handler.authorizer.add_user(*(login or ("anonymous", "")), str(root), perm=permissions)
    for name, value in handler_attributes.items():
        setattr(Handler, name, value)
    server, stop = FTPServer((host, 0), Handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not stop.is_set():
            server.ioloop.loop(timeout=0.01, blocking=False)
        server.close_all()

    thread, working_folder = threading.Thread(target=serve, daemon=True), Path.cwd()
    thread.start()
    try:
        yield Server("ftp", host, server.address[1], root, log_file)
    finally:
        stop.set()
        thread.join()
        os.chdir(working_folder)  # pyftpdlib changes it while it handles CWD


@pytest.fixture(scope="session")
def ca(tmp_path_factory):
    """A certificate authority. `ca.file` is the path of its certificate."""
    authority = trustme.CA()
    authority.file = str(tmp_path_factory.mktemp("ca") / "ca.pem")
    authority.cert_pem.write_to_path(authority.file)
    return authority


@pytest.fixture
def nginx(tmp_path, ca):
    with run_nginx(tmp_path / "nginx", ca) as server:
        yield server


@pytest.fixture
def proxy(tmp_path):
    with run_tinyproxy(tmp_path / "proxy") as server:
        yield server


@pytest.fixture
def ftp(tmp_path):
    with run_ftp(tmp_path / "ftp") as server:
        yield server


@pytest.fixture
def dns():
    """Call it with records for a running DnsServer."""
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(DnsServer(*args, **kwargs))
