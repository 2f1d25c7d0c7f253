"""An authenticator app, by a library that shares no code with the server's."""

import time
from base64 import b32decode, b32encode
from secrets import token_bytes

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from crewroom.actions.two_factor import turn_on


class App:
    def __init__(self, key=None):
        self.key = key.replace(" ", "") if key else b32encode(token_bytes(20)).decode()

    def code(self, ahead=0):
        """A code works once, so a second one within a test is that of 30 seconds ahead."""
        return TOTP(b32decode(self.key), 6, SHA1(), 30).generate(int(time.time()) + ahead).decode()


def give_two_factor(person):
    app = App()
    app.recovery_codes = turn_on(user=person.member.user, secret=app.key, code=app.code())
    return app
