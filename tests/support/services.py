"""What a deployment puts around Manyvoices, each on loopback: nginx, Redis and an S3 server."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.installation import ROOT, eventually, free_port
from tests.support.needs import lacking


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(program, port, *arguments):
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    if path is None:
        lacking(f"This needs {program}: apt-get install {program}")
    with subprocess.Popen([path, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None, f"{program} did not start"
            yield
        finally:
            process.kill()


@contextmanager
def redis():
    port = free_port()
    with _running("redis-server", port, "--port", port, "--bind", "127.0.0.1", "--save", ""):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def nginx(folder, *ports):
    """The guide's configuration, with only its ports and certificate changed. Gives its address."""
    guide = (ROOT / "docs" / "deployment.md").read_text("utf-8")
    site, port = re.search(r"```nginx\n(.*?)```", guide, re.S)[1], free_port()
    for printed, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "server 127.0.0.1:8000;": " ".join(f"server 127.0.0.1:{x};" for x in ports),
        "/etc/ssl/lab.example": str(folder),
    }.items():
        assert printed in site
        site = site.replace(printed, here)
    certify = "openssl req -x509 -nodes -subj /CN=lab.example -out fullchain.pem"
    certify += " -keyout privkey.pem -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{x}_temp_path {folder}/{x};" for x in kinds)
    (file := folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ {temporary}\n{site} }}",
        "utf-8",
    )
    with _running("nginx", port, "-e", "stderr", "-p", folder, "-c", file):
        yield f"https://127.0.0.1:{port}/annotate/"


@contextmanager
def s3():
    """Gives the variables that lead boto3 to this server, and to nothing else."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    try:
        yield {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()
