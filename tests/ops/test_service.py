import plistlib
import shutil
import subprocess

import pytest

from vincent.model.errors import VincentError
from vincent.ops import service

ODD = 'a b/100%h "$HOME" \\n é'


@pytest.fixture(autouse=True)
def orders(site, stand_in, monkeypatch):
    """What the stand-ins for both service managers were told."""
    monkeypatch.setattr(service, "native", service.Systemd)
    for name in ("systemctl", "launchctl"):
        stand_in(
            name,
            """echo "$*" >>~/orders
            case $* in
                *is-active* | print*) [ -e ~/running ] && echo "state = running" ;;
                *restart* | bootstrap*) touch ~/running; [ ! -e ~/start ] || sh ~/start ;;
                *disable* | bootout*) rm -f ~/running ;;
            esac""",
        )
    return lambda: (site.home / "orders").read_text().splitlines()


def test_a_unit_is_installed_started_and_removed(site, vincent, orders):
    unit = site.home / ".config/systemd/user/vincent.service"
    (site.home / "start").write_text(f"{' '.join(site.program)} daemon start")
    assert vincent("service", "status")[0] == 1

    code, printed, _ = vincent("service", "install")

    assert (code, "The daemon is running" in printed) == (0, True)
    for name in ("PATH", "VINCENT_CONFIG_DIR", "VINCENT_DATA_DIR"):
        assert f'Environment="{name}={site.env[name]}"\n' in unit.read_text()
    assert orders()[:2] == ["--user daemon-reload", "--user enable vincent.service"]
    assert vincent("service", "status")[0] == 0
    # A second install interrupts no task.
    assert "already running" in vincent("service", "install")[1]
    assert orders().count("--user restart vincent.service") == 1
    assert vincent("service", "uninstall")[0] == 0
    assert (unit.exists(), orders()[-1]) == (False, "--user disable --now vincent.service")


def test_nothing_is_left_when_systemd_or_the_config_refuses(site, vincent, stand_in):
    stand_in("systemctl", "echo 'Failed to connect to bus' >&2; exit 1")
    assert "Failed to connect to bus" in vincent("service", "install")[2]
    site.configure(listen="everywhere")
    assert "listen: must be" in vincent("service", "install")[2]

    assert list(site.home.rglob("*.service")) == []


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd's own parser")
def test_systemd_reads_odd_text_back_as_it_was(tmp_path):
    unit = tmp_path / "vincent.service"
    unit.write_text(service.Systemd().definition(["/bin/sh", ODD], {"ODD": ODD}))

    done = subprocess.run(
        ["systemd-analyze", "--user", "--generators=no", "verify", unit],
        env={"HOME": tmp_path, "XDG_RUNTIME_DIR": tmp_path, "SYSTEMD_LOG_LEVEL": "debug", "PATH": "/usr/bin"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert f"Environment: ODD={ODD}\n" in done.stdout
    assert f"{unit}:" not in done.stderr


def test_a_launchd_agent_keeps_text_as_text_and_is_loaded_afresh(site, paths, vincent, orders, monkeypatch):
    monkeypatch.setenv("PATH", path := f"{site.env['PATH']}:/<&>{ODD}")
    launchd = service.Launchd()

    service.install(launchd, paths)
    launchd.start()
    launchd.start()

    agent = plistlib.loads((site.home / "Library/LaunchAgents/local.vincent.daemon.plist").read_bytes())
    assert agent["EnvironmentVariables"] == {"PATH": path, **paths.variables()}
    assert agent["ProgramArguments"] == [*site.program, "daemon"]
    assert launchd.is_running()
    assert service.uninstall(launchd)
    changes = [it.split()[0] for it in orders() if not it.startswith("print")]
    assert changes == ["enable", "bootstrap", "bootout", "bootstrap", "bootout"]


def test_launchd_is_told_not_to_throttle_the_daemon():
    assert (
        plistlib.loads(service.Launchd().definition(["vincent"], {}).encode())["ProcessType"] == "Interactive"
    )


def test_a_launchd_agent_is_loaded_again_once_the_old_one_has_gone(site, vincent, stand_in):
    stand_in(
        "launchctl", '[ "$1" = bootstrap ] || exit 0; echo >>~/tries; [ $(wc -l <~/tries) = 3 ] || exit 5'
    )
    service.Launchd().start()
    assert (site.home / "tries").read_text() == "\n" * 3


def test_a_first_load_that_launchd_refuses_fails_with_its_reason(vincent, stand_in):
    stand_in("launchctl", "echo 'Bootstrap failed' >&2; exit 5")
    with pytest.raises(VincentError, match="Bootstrap failed"):
        service.Launchd().start()
