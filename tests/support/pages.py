import json

from django.test import Client


class Pages:
    """A signed-in browser, without the browser."""

    def __init__(self, person, workspace="acme"):
        self.client, self.base = Client(), f"/w/{workspace}"
        self.client.force_login(person.member.user)

    def get(self, path, region=None):
        return self.client.get(self.base + path, headers={} if region is None else {"X-Region": region})

    def text(self, path, region=None):
        response = self.get(path, region)
        assert response.status_code == 200, (path, response.status_code)
        return response.content.decode()

    def post(self, path, form=None, headers=None, **fields):
        headers = {"HX-Request": "true", **(headers or {})}
        return self.client.post(self.base + path, (form or {}) | fields, headers=headers)

    def submit(self, path, form=None, **fields):
        response = self.post(path, form, **fields)
        assert response.status_code < 300, response.content
        return response

    def toast(self, path, **fields):
        return json.loads(self.submit(path, **fields).headers["HX-Trigger"])["crewroom:done"]["toast"]
