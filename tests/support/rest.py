"""The REST API and the tools, called in this process with a real token."""

import json

from django.test import Client

from crewroom.actions.credentials import create_token
from crewroom.tools.tracker import TOOLS
from workspace.forms import Named


class Api:
    def __init__(self, token):
        self.token = token

    @classmethod
    def of(cls, person):
        return cls(create_token(by=person, new=Named(name="Tests")).token)

    def send(self, method, path, body=b"", **headers):
        content = body if isinstance(body, bytes) else json.dumps(body, default=str)
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        return Client().generic(method, path, content, "application/json", headers=headers)

    def get(self, path):
        return self.send("GET", path)

    def post(self, path, **body):
        return self.send("POST", path, body)

    def patch(self, path, **body):
        return self.send("PATCH", path, body)

    def all(self, path):
        rows = []
        while path:
            page = self.get(path).json()
            rows, path = rows + page["results"], page["next"]
        return rows


def call_tool(by, name, **arguments):
    return next(tool for tool in TOOLS if tool.name == name).call(by, arguments)
