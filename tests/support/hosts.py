"""Test hosts: namespaces on one bridge with no route out, each with its own processes, /tmp and HOME."""

import os
import secrets
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import ROOT
from tests.support.processes import wait_until

HOME = "/mnt"
PATH = f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
# These make a machine compute as another type of processor does, and results are compared to the last bit.
ARITHMETIC = shlex.join(f"{k}={v}" for k, v in os.environ.items() if k.startswith(("OPENBLAS_", "NPY_", "NUMBA_CPU_")))
NAMES = ["laptop", "head", "worker", "latecomer", "mlflow"]
ADDRESSES = {name: f"10.77.0.{10 + number}" for number, name in enumerate(NAMES)}

# The checkout is mounted again because it may lie under /tmp.
BOOT = """
    set -e
    hostname {name}
    mount --bind {home} /mnt
    mount --bind {root} /srv
    for folder in /tmp /run /dev/shm; do mount -t tmpfs tmpfs $folder; done
    mkdir -p {root} /run/sshd && mount --bind /srv {root} && umount /srv
    mount --bind /mnt/.passwd /etc/passwd
    mount --bind /mnt/.hosts /etc/hosts
    ip link set lo up
    until ip link show eth0 >/dev/null 2>&1; do sleep 0.02; done
    ip address add {address}/24 dev eth0
    ip link set eth0 up
    /usr/sbin/sshd -f /dev/null -h /mnt/.ssh/swarmsift -o StrictModes=no -o UsePAM=yes -o PasswordAuthentication=no
    touch /mnt/.up
    sleep infinity & wait
"""


class Host:
    def __init__(self, name, lab):
        self.name, self.address, self.home = name, ADDRESSES[name], lab.folder / name
        (self.home / ".ssh").mkdir(parents=True, mode=0o700)
        users = Path("/etc/passwd").read_text().replace(":/root:", f":{HOME}:")
        files = {
            ".passwd": users,
            ".hosts": "127.0.0.1 localhost\n" + "".join(f"{ip} {host}\n" for host, ip in ADDRESSES.items()),
            ".bash_profile": ". ~/.bashrc\n",
            ".bashrc": f"export PATH={PATH} RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true {ARITHMETIC}\n",
            ".ssh/swarmsift": (lab.folder / "key").read_text(),
            ".ssh/authorized_keys": (lab.folder / "key.pub").read_text(),
            "ray_bootstrap_config.yaml": "provider: {type: local}\n",
        }
        for file, text in files.items():
            (self.home / file).write_text(text)
        (self.home / ".ssh/swarmsift").chmod(0o600)
        self.environment = {"HOME": HOME, "LANG": "C.UTF-8", "RAY_AUTH_TOKEN": lab.token}
        self.commands = []
        self.boot()

    def boot(self):
        (self.home / ".up").unlink(missing_ok=True)
        script = BOOT.format(
            name=self.name, home=shlex.quote(str(self.home)), root=shlex.quote(str(ROOT)), address=self.address
        )
        flags = ["--net", "--pid", "--mount", "--uts", "--ipc", "--fork", "--mount-proc", "--kill-child"]
        self._unshare = subprocess.Popen(["unshare", *flags, "bash", "-c", script], env={"PATH": PATH})
        (self.init,) = wait_until(psutil.Process(self._unshare.pid).children)
        self._link = f"v{self.init.pid}"
        ip(f"link add {self._link} master lab up type veth peer name eth0 netns {self.init.pid}")
        wait_until((self.home / ".up").exists)

    def start(self, command, **environment):
        """Run a shell command on this host, in its HOME."""
        enter = ["nsenter", "--target", str(self.init.pid), "--net", "--pid", "--mount", "--uts", "--ipc"]
        log = self.home / f"command-{len(self.commands)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*enter, "bash", "-c", f"cd && . ./.bashrc && {command}"],
                env={"PATH": PATH} | self.environment | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.output = log.read_text
        self.commands.append(process)
        return process

    def run(self, command, code=0, **environment):
        return ended(self.start(command, **environment), code)

    def processes(self, name):
        """Those of this host's processes whose title starts with `name`."""
        namespace, found = Path(f"/proc/{self.init.pid}/ns/pid").readlink(), []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                here = Path(f"/proc/{process.pid}/ns/pid").readlink() == namespace
                if here and process.name().startswith(name) and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def pull_the_plug(self):
        """The link goes first, so that no other host hears of it. The kernel then kills all that init started."""
        if self._unshare.poll() is None:
            ip(f"link delete {self._link}")
            self.init.kill()
            for process in [*self.commands, self._unshare]:
                process.wait()


class Lab:
    def __init__(self, folder):
        self.folder, self.token, self.hosts = folder, secrets.token_hex(32), []
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)

    def host(self, name):
        self.hosts.append(Host(name, self))
        return self.hosts[-1]


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def ended(process, code=0):
    assert process.wait() == code, process.output()[-4000:]
    return process.output()


def require_isolation():
    if os.geteuid() != 0 or [name for name, link in psutil.net_if_stats().items() if link.isup] != ["lo"]:
        pytest.exit("These tests need root and no network: use their folder's target, such as `make test-cluster`.", 1)


@pytest.fixture
def lab(tmp_path):
    require_isolation()
    ip("link add lab up type bridge")
    lab = Lab(tmp_path)
    yield lab
    for host in lab.hosts:
        host.pull_the_plug()
    ip("link delete lab")
