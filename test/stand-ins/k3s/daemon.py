"""The k3s process on a throwaway host. It shows its disk to the stand-in cluster, and does as that says."""

import base64
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

STAND_IN = ("198.18.0.2", 16443)
version, mode, *args = sys.argv[1:]
paths = [path for root in ("/etc/rancher", "/var/lib/rancher") for path in Path(root).rglob("*") if path.is_file()]
disk = {str(path): path.read_text() for path in paths if path.parent.name != "snapshots"}
flags = dict(arg.partition("=")[::2] for arg in args)
hello = {"host": socket.gethostname(), "mode": mode, "version": version, "disk": disk, "flags": flags}
hello["token"] = os.environ.get("K3S_TOKEN")
if "--cluster-reset-restore-path" in flags:
    hello["snapshot"] = base64.b64encode(Path(flags["--cluster-reset-restore-path"]).read_bytes()).decode()

line = socket.create_connection(STAND_IN).makefile("rw")
print(json.dumps(hello), file=line, flush=True)
for order in map(json.loads, line):
    for name, text in order.get("write", {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch(0o600)
        Path(name).write_text(text)
    for name, encoded in order.get("save", {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(base64.b64decode(encoded))
    if "done" in order:
        print(f'level=info msg="{order["done"]}"', file=sys.stderr)
        sys.exit()
    if "fatal" in order:
        sys.exit(f'level=fatal msg="{order["fatal"]}"')
    if "kubelet" in order:
        # It ends with this process, and the containers do not.
        subprocess.Popen(["setpriv", "--pdeathsig=TERM", "/opt/k3s-stand-in/pods.sh", version, *order["kubelet"]])
    if "ready" in order:
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
