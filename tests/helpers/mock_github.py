"""The part of GitHub's API that a comment needs, on loopback. It pages, limits a body's size, and refuses on demand."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

BOT = "github-actions[bot]"
REPOSITORY = "acme/depot"


class GitHub:
    def __init__(self, token, prefix):
        self.logins = {token: BOT}
        self.prefix = prefix
        self.url = None
        self.head = None
        self.comments = []
        self.requests = []  # the method and the path of each
        self.scripted = []  # (method, answer): given once each, in place of the true answer. None never answers
        self.closed = threading.Event()

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": REPOSITORY, "no_proxy": "*"}

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    @property
    def writes(self):
        return [method for method, path in self.requests if method != "GET" and "/comments" in path]

    def add(self, login, body):
        user = login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        self.comments.append({"id": len(self.comments) + 1, "user": user, "body": body})
        return self.comments[-1]

    def answer(self, method, target, token, sent):
        """A status, headers, and JSON data or bytes."""
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        self.requests.append((method, path))
        if self.scripted and self.scripted[0][0] == method:
            return self.scripted.pop(0)[1]
        if token not in self.logins:
            return 401, {}, {"message": "Bad credentials"}
        if len(sent.get("body", "")) > 65_536:
            return 422, {}, {"message": "Validation Failed"}
        if (method, path) == ("POST", "/api/graphql" if self.prefix else "/graphql"):
            return 200, {}, {"data": {"viewer": {"login": self.logins[token]}}}
        route = f"{method} " + re.sub(rf"^{self.prefix}/(repos/{REPOSITORY}|repositories/7)/", "", path)
        if route == "GET pulls/1":
            return 200, {}, {"head": {"sha": self.head}}
        if route == "GET issues/1/comments":
            return self._page(int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100))
        if route == "POST issues/1/comments":
            return 201, {}, self.add(self.logins[token], sent["body"])
        if found := re.fullmatch(r"PATCH issues/comments/(\d+)", route):
            comment = self.comments[int(found[1]) - 1]  # anyone's, as write access allows
            comment["body"] = sent["body"]
            return 200, {}, comment
        return 404, {}, {"message": "Not Found"}

    def _page(self, page, size):
        pages = {"prev": page - 1, "next": page + 1 if page * size < len(self.comments) else 0}
        url = f"{self.url}/repositories/7/issues/1/comments?per_page={size}"
        links = ", ".join(f'<{url}&page={number}>; rel="{name}"' for name, number in pages.items() if number)
        return 200, {"Link": links} if links else {}, self.comments[(page - 1) * size : page * size]


@contextlib.contextmanager
def mock_github(token, prefix=""):
    """Enterprise Server's prefix is /api/v3."""
    github = GitHub(token, prefix)

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            given = self.headers.get("Authorization", "").removeprefix("Bearer ")
            answer = github.answer(self.command, self.path, given, sent)
            if answer is None:
                github.closed.wait()
                return
            status, headers, data = answer
            body = data if isinstance(data, bytes) else json.dumps(data).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        github.url = f"http://127.0.0.1:{server.server_port}{prefix}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield github
        finally:
            github.closed.set()
            server.shutdown()
