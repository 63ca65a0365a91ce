"""The units, as systemd itself reads them."""

import shutil
import subprocess
from pathlib import Path

import pytest

UNITS = Path(__file__).parents[2] / "systemd"
NAMES = [file.name.replace("@", "@gate") for file in sorted(UNITS.glob("*.service"))]


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def analyze(request, tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("units")
    shutil.copytree(UNITS, folder, dirs_exist_ok=True)
    for file in folder.glob("*.service"):  # systemd insists that the program exists
        file.write_text(file.read_text().replace("/opt/tandem/current/bin/tandem", "/bin/true"))
    for unit in ("edge", "worker") if request.param == "gpu" else ():
        (extra := folder / f"tandem-{unit}.service.d").mkdir()
        shutil.copy(UNITS / "gpu.conf", extra)

    def analyze(*words, name):
        command = [program("systemd-analyze"), *words, folder / name]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return analyze


@pytest.mark.parametrize("name", NAMES)
def test_a_unit_is_valid_unprivileged_and_exposed_at_most_2_5(analyze, name):
    verified = analyze("verify", "--recursive-errors=no", "--man=no", name=name)
    assert (verified.returncode, verified.stderr) == (0, "")
    rated = analyze("security", "--offline=true", "--threshold=25", name=name)
    print(rated.stdout.splitlines()[-1])
    assert rated.returncode == 0, rated.stdout
    assert "runs under a static non-root user" in rated.stdout
