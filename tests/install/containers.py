"""Debian machines with a real systemd, on a network of their own that reaches nothing else."""

import os
import secrets
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.brokers import wait_until

# In a cgroup and with a /run of its own, so that the host needs no systemd.
BOOT = """
echo $$ > "$1/cgroup.procs"
exec unshare --mount sh -ec '
    mount -t tmpfs tmpfs /run
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    exec systemd-nspawn --boot --register=no --keep-unit --link-journal=no --resolv-conf=off \
        --console=read-only "$@"
' - "${@:2}"
"""
# The rule that has qemu run arm64 programs is private to this user namespace.
EMULATE = """
mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf > /proc/sys/fs/binfmt_misc/register
mount --rbind /dev "$1/dev"
mount --rbind /proc "$1/proc"
mount --rbind /sys "$1/sys"
mount --bind "$1/cpuinfo" "$1/proc/cpuinfo"
mount --bind -o ro "$2" "$1/wheels"
exec chroot "$1" bash -ec "$3"
"""
# qemu 7 shows the host's /proc/cpuinfo, and onnxruntime for arm64 crashes on an x86 one.
CORTEX_A72 = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, f"{command}: {done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


@contextmanager
def cable():
    """Two network namespaces, joined to each other only. Yields their names."""
    names = [f"tandem-trial-{secrets.token_hex(4)}" for _ in range(2)]
    with ExitStack() as stack:
        for name in names:
            run("ip", "netns", "add", name)
            stack.callback(run, "ip", "netns", "delete", name)
        peer = "peer", "name", "eth0", "netns", names[1]
        run("ip", "-n", names[0], "link", "add", "eth0", "type", "veth", *peer)
        for name in names:
            for device in "lo", "eth0":
                run("ip", "-n", name, "link", "set", device, "up")
        yield names


class Machine:
    """A booted copy of `image`, in the folder `root`, with `wheels` at /wheels."""

    def __init__(self, image, root, network, address, wheels):
        self.root, self.network = root, network
        self.move_to(address)
        self._options = [f"--directory={root}", f"--bind-ro={wheels}:/wheels"]
        cgroups = run("findmnt", "--types=cgroup2", "--noheadings", "--output=TARGET").split()[0]
        self._cgroup = Path(cgroups, network)
        run("cp", "--archive", "--reflink=auto", image, root)
        (root / "etc/hostname").write_text(f"{root.name}\n")
        (root / "etc/resolv.conf").write_text("")

    def __enter__(self):
        try:
            self.boot()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.cut_power()
        run("rm", "-rf", "--one-file-system", self.root)

    def move_to(self, address):
        self.address = address
        run("ip", "-n", self.network, "address", "flush", "dev", "eth0")
        run("ip", "-n", self.network, "address", "add", f"{address}/24", "dev", "eth0")

    def boot(self):
        self._cgroup.mkdir()
        console = self.root.with_suffix(".console")
        with console.open("a") as log:
            self._nspawn = subprocess.Popen(
                [*within(self.network), "bash", "-ec", BOOT, "-", self._cgroup, *self._options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=ENVIRONMENT,
            )

        def booted():
            time.sleep(0.5)
            assert self._nspawn.poll() is None, console.read_text()
            init = next(self._cgroup.glob("*/init.scope/cgroup.procs"), None)
            self._init = init and init.read_text().strip()
            return self._init and self.attempt("systemctl is-active basic.target").returncode == 0

        wait_until(booted, 120)

    def reboot(self):
        self.attempt("systemctl reboot")
        self._nspawn.wait(120)
        self.cut_power()
        self.boot()

    def cut_power(self):
        (self._cgroup / "cgroup.kill").write_text("1")
        self._nspawn.wait()
        wait_until(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text())
        run("find", self._cgroup, "-depth", "-type", "d", "-delete")

    def attempt(self, script):
        """Run `script` as root. What it says on both streams is in `stdout`."""
        return subprocess.run(
            ["nsenter", "--all", f"--target={self._init}", "bash", "-ec", script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=ENVIRONMENT,
            text=True,
            check=False,
        )

    def __call__(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{self.journal()}"
        return done.stdout.strip()

    def refusal(self, script):
        done = self.attempt(script)
        assert done.returncode != 0, done.stdout
        return done.stdout

    def show(self, unit, name):
        return self(f"systemctl show --value --property={name} {unit}")

    def journal(self):
        return self.attempt("journalctl --no-pager --lines=60 --unit='tandem*'").stdout


def emulated(root, network, wheels, script):
    """The command that runs `script` in the arm64 `root`, on a Pi 4's kind of core."""
    (root / "cpuinfo").write_text("".join(map(CORTEX_A72.format, range(os.cpu_count()))))
    private = "unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"
    variables = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
    clean = "env", "-i", "QEMU_CPU=cortex-a72", *variables
    return [*within(network), *private, *clean, "bash", "-ec", EMULATE, "-", root, wheels, script]


def within(network):
    return "nsenter", f"--net=/run/netns/{network}"
