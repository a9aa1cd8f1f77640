"""A running `focusa serve`, and requests to it."""

import http.client
import json
import subprocess
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit


class Reply(NamedTuple):
    status: int
    body: object
    headers: object

    @property
    def code(self):
        return self.body["error"]["code"]


class Server:
    def __init__(self, world, *options, port=0, **env):
        self.world = world
        self.process = subprocess.Popen(
            ["focusa", "serve", "--port", str(port), "--json", *options],
            env=world.env | env,
            cwd=world.project,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.owner = self.token()
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.port = urlsplit(self.url).port
        self.env = {"FOCUSA_API_URL": self.url, "FOCUSA_API_TOKEN": self.owner}

    def token(self, *options, **more):
        return self.world.focusa("token", "create", *options, **more).strip()

    def open(self, method, path, body=None, token=None, headers=()):
        token = self.owner if token is None else token
        sent = ({"Authorization": f"Bearer {token}"} if token else {}) | dict(headers)
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        link.request(method, path, json.dumps(body) if isinstance(body, dict) else body, sent)
        return link, link.getresponse()

    def request(self, method, path, body=None, **options):
        link, response = self.open(method, path, body, **options)
        with closing(link):
            text = response.read().decode()
        is_json = "json" in response.headers.get("Content-Type", "")
        return Reply(response.status, json.loads(text) if is_json else text, response.headers)

    def get(self, path, token=None, headers=(), **query):
        return self.request("GET", f"/v1/{path}?{urlencode(query)}", token=token, headers=headers)

    def read(self, path, **query):
        reply = self.get(path, **query)
        assert reply.status == 200, reply.body
        return reply.body

    def post(self, path, token=None, **body):
        return self.request("POST", f"/v1/{path}", body, token=token)

    def submit(self, command_type, token=None, about=(), **payload):
        body = {"command_type": command_type, "payload": payload, **dict(about)}
        return self.post("commands/submit", token, **body)

    def stream(self, query="", **options):
        return Stream(*self.open("GET", f"/v1/events/stream?{query}", **options))

    def stop(self):
        """Gives what it complained of."""
        self.process.terminate()
        return self.process.communicate(timeout=30)[1]


class Stream:
    def __init__(self, link, response):
        assert response.status == 200, response.read()
        self.close, self._lines, self.last_id = link.close, response, None
        assert self.message() == ("ready", {})

    def message(self):
        """None at the end."""
        fields = {}
        for line in self._lines:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            if name:
                fields[name] = value
            elif "data" in fields:
                self.last_id = fields.get("id", self.last_id)
                return fields.get("event", "message"), json.loads(fields["data"])
        return None

    def events_until(self, last):
        events = []
        while not (events and last(events[-1])):
            kind, data = self.message()
            events += [data] * (kind == "message")
        return events
