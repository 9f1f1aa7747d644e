"""How a browser signs in and out, and which hosts and origins the daemon answers."""

import hashlib
import json
import socket
import tarfile
from contextlib import closing, suppress
from http.client import HTTPConnection, IncompleteRead

import pytest

from tests.support.daemon import Response
from vincent.server.exchange import HttpError
from vincent.server.page.codes import Codes

DAY = 86400


def log_in(daemon, code, headers=None, **body):
    return daemon.request(
        "POST", "/web/login", {"code": code, **body}, {"Authorization": "", **(headers or {})}
    )


def sign_in(daemon, name="Phone"):
    """The headers that the browser sends from then on."""
    token = log_in(daemon, daemon.post("/web/codes")["code"], name=name).json["token"]
    return {"Authorization": f"Bearer {token}"}


def status(daemon, headers):
    return daemon.request("GET", "/tasks", headers=headers).status


def page(daemon, path="/", **headers):
    with closing(HTTPConnection("127.0.0.1", daemon.port)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())


def read_to_the_end(stream):
    with suppress(IncompleteRead, ConnectionError):
        stream.read()


def test_a_code_works_once_and_wrong_guesses_are_limited(daemon):
    issued = daemon.post("/web/codes")
    assert issued["url"] == f"http://127.0.0.1:{daemon.port}/#code={issued['code']}"
    assert daemon.request("POST", "/web/codes", headers={"Authorization": ""}).status == 401

    signed_in = log_in(daemon, issued["code"].lower().replace("-", " "))
    assert status(daemon, {"Authorization": f"Bearer {signed_in.json['token']}"}) == 200
    assert "Set-Cookie" not in signed_in.headers
    assert log_in(daemon, issued["code"]).status == 401

    good = daemon.post("/web/codes")["code"]
    assert [log_in(daemon, "wrong").status for _ in range(5)] == [401] * 5
    refused = log_in(daemon, good)
    assert refused.status == 429
    assert refused.error["code"] == "too_many_requests"
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert status(daemon, sign_in(daemon)) == 200


def test_a_code_lasts_five_minutes_and_a_ban_one():
    now = [1000.0]
    codes = Codes(lambda: now[0])
    early, late = codes.issue()[0], codes.issue()[0]
    for _ in range(5):
        with pytest.raises(HttpError, match="is wrong"):
            codes.redeem("wrong")
    now[0] += 299
    codes.redeem(early)
    now[0] += 1
    with pytest.raises(HttpError, match="too old"):
        codes.redeem(late)


def test_only_a_hash_is_kept_and_no_backup_has_it(daemon):
    token = sign_in(daemon)["Authorization"].split()[1].encode()
    digest = hashlib.sha256(token).hexdigest().encode()
    stored = b"".join(it.read_bytes() for it in daemon.data_dir.rglob("*") if it.is_file())
    assert digest in stored
    assert token not in stored
    assert (daemon.data_dir / "web-sessions.json").stat().st_mode & 0o077 == 0

    with tarfile.open(daemon.post("/daemon/backup", dir=str(daemon.home))["path"]) as archive:
        assert digest not in b"".join(archive.extractfile(it).read() for it in archive if it.isfile())


def test_a_restart_keeps_the_port_and_the_sessions_of_the_last_thirty_days(daemon):
    port, recent, forgotten = daemon.port, sign_in(daemon), sign_in(daemon)
    daemon.stop()
    saved = json.loads((file := daemon.data_dir / "web-sessions.json").read_text())
    saved["sessions"][0]["used_at"] -= 29 * DAY
    saved["sessions"][1]["used_at"] -= 30 * DAY
    file.write_text(json.dumps(saved))

    assert daemon.start().port == port
    assert status(daemon, recent) == 200
    assert status(daemon, forgotten) == 401
    assert json.loads(file.read_text())["sessions"][0]["used_at"] > saved["sessions"][0]["used_at"] + DAY

    daemon.stop()
    file.write_text("{")
    with socket.create_server(("127.0.0.1", port)):
        assert daemon.start().port != port
    assert status(daemon, recent) == 401


def test_the_commands_sign_in_list_and_revoke_which_ends_an_open_stream(site):
    link = json.loads(site.cli("web", "--json").stdout)
    assert log_in(site, link["code"], name="Desk\x1b[31m\n").status == 200
    assert [it["path"] for it in site.get("/projects")] == [str(site.repository.path)]
    assert site.cli("web", "--no-open").stdout.startswith(f"http://127.0.0.1:{site.port}/#code=")
    phone, tablet = sign_in(site), sign_in(site, "Tablet")
    sessions = site.request("GET", "/web/sessions", headers=phone).json["sessions"]
    assert [it["current"] for it in sessions] == [False, True, False]
    listed = site.cli("web", "sessions").stdout
    assert "Tablet" in listed
    assert "\x1b" not in listed

    with site.open("GET", "/events", None, phone) as stream:
        assert site.cli("web", "revoke", 2).stdout == "Signed out 1 browser.\n"
        read_to_the_end(stream)
    assert status(site, phone) == 401
    assert status(site, tablet) == 200
    assert "there is no session 2" in site.cli("web", "revoke", 2).stderr
    assert site.cli("web", "revoke").returncode == 1
    assert site.cli("web", "revoke", "--all").stdout == "Signed out 2 browsers.\n"
    assert status(site, tablet) == 401


def test_the_page_answers_only_to_loopback_names_and_to_web_url(daemon):
    index = page(daemon)
    assert index.headers["Content-Type"] == "text/html; charset=utf-8"
    assert "default-src 'none'; script-src 'self';" in index.headers["Content-Security-Policy"]
    assert "unsafe" not in index.headers["Content-Security-Policy"]
    assert index.headers["X-Content-Type-Options"] == "nosniff"
    assert page(daemon, "/main.js").headers["Content-Type"].startswith("text/javascript")
    assert page(daemon, "/../__init__.py").status == 401
    for host in ("localhost:9", "[::1]:9", "127.0.0.1"):
        assert page(daemon, Host=host, Origin=f"http://{host}").status == 200
    for host in ("desk.example", "localhost.example", "127.0.0.1.example", "localhost@example", ""):
        assert page(daemon, Host=host).status == 403
        assert log_in(daemon, "any", {"Host": host}).status == 403
    for origin in ("null", "http://desk.example", "http://127.0.0.1:9", ""):
        refused = daemon.request("GET", "/health", headers={"Origin": origin})
        assert refused.error["code"] == "forbidden"
        assert "web.url" in refused.error["message"]
        assert "Access-Control-Allow-Origin" not in refused.headers
    assert status(daemon, {"Host": "desk.example", "Origin": "http://desk.example"}) == 403

    daemon.configure(web={"url": "https://Desk.example/vincent/"})
    assert daemon.post("/web/codes")["url"].startswith("https://Desk.example/vincent/#code=")
    assert f"http://127.0.0.1:{daemon.port}/#code=" in daemon.cli("web", "--no-open").stderr
    assert page(daemon, Host="desk.example").status == 200
    assert status(daemon, {"Origin": "https://desk.example"}) == 200
    assert status(daemon, {"Origin": "http://desk.example"}) == 403
    assert status(daemon, {"Origin": "https://desk.example:8443"}) == 403


def test_turning_the_page_off_shuts_out_every_browser(daemon):
    phone, code = sign_in(daemon), daemon.post("/web/codes")["code"]
    with daemon.open("GET", "/events", None, phone) as stream:
        daemon.configure(web={"enabled": False})
        read_to_the_end(stream)
    assert page(daemon).status == 404
    assert log_in(daemon, code).status == 404
    assert status(daemon, phone) == 401
    assert status(daemon, {}) == 200
    assert "web.enabled" in daemon.cli("web").stderr
