"""A stand-in for GitHub's REST API on loopback, which pages and fails as the real one does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from vincent.server import bodies

REPO = "example/widgets"
TOKEN = "dummy"


class GitHub(ThreadingHTTPServer):
    """`failure` is a status, headers and body to answer everything with."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issues, self.pulls, self.requests = [], [], []
        self.failure = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def connect(self, site):
        """Makes this the origin of the site's repository. Gives the bare repository that pushes go to."""
        bare = site.home / "origin.git"
        site.repository.git("init", "-q", "--bare", str(bare))
        site.repository.git("remote", "add", "origin", f"git@github.com:{REPO}.git")
        site.repository.git("config", f"url.{bare}.insteadOf", f"git@github.com:{REPO}.git")
        site.configure(github={"api_url": self.url})
        site.env["GITHUB_TOKEN"] = TOKEN
        return bare

    def add_issue(self, title="An issue", **keys):
        number = len(self.issues) + 1
        issue = {
            "number": number,
            "title": title,
            "body": None,
            "html_url": f"https://github.com/{REPO}/issues/{number}",
            "state": "open",
            "labels": [],
            "user": {"login": "example"},
            "assignee": None,
            "milestone": None,
            "created_at": "2026-01-01T00:00:00Z",
            "updated_at": "2026-01-02T00:00:00Z",
        }
        self.issues.append(issue | keys)
        return number

    def answer(self, path, query, body):
        match path.removeprefix(f"/repos/{REPO}").split("/")[1:], body:
            case [], None:
                return 200, {}, {"full_name": REPO}
            case ["issues"], None:
                wanted = [it for it in reversed(self.issues) if query["state"] in ("all", it["state"])]
                page, size = int(query.get("page", 1)), int(query["per_page"])
                link = {"Link": f'<{self.url}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
                return 200, link if page * size < len(wanted) else {}, wanted[(page - 1) * size : page * size]
            case ["issues", number], None if int(number) <= len(self.issues):
                return 200, {}, self.issues[int(number) - 1]
            case ["pulls"], None:
                return 200, {}, [it for it in self.pulls if f"example:{it['head']}" == query["head"]]
            case ["pulls"], {"base": "main"}:
                number = 1000 + len(self.pulls)
                self.pulls.append(
                    body | {"number": number, "html_url": f"https://github.com/{REPO}/pull/{number}"}
                )
                return 201, {}, self.pulls[-1]
            case ["pulls"], _:
                return (
                    422,
                    {},
                    {"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}]},
                )
        return 404, {}, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target = urlsplit(self.path)
        body = json.loads(bodies.receive(self.rfile, self.headers, 2**20) or "null")  # gh sends it chunked.
        self.server.requests.append(self.path)
        status, headers, reply = 401, {}, {"message": "Bad credentials"}
        # gh sends its github.com token to no other host, this one included.
        if self.headers["Authorization"] == f"Bearer {TOKEN}" or "GitHub CLI" in self.headers["User-Agent"]:
            status, headers, reply = self.server.failure or self.server.answer(
                target.path, dict(parse_qsl(target.query)), body
            )
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass
