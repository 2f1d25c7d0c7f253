"""A row's id as an export shows it.

Each workspace maps such ids onto its own, one to one. So importing a row twice, or back where it came from, finds it
there. The map is keyed, so no file can be made to name a row of another workspace.
"""

from uuid import UUID

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from workspace.models import Workspace


class PortableIds:
    def __init__(self, workspace: Workspace) -> None:
        cipher = Cipher(algorithms.AES(workspace.transfer_key.bytes), modes.ECB())  # an id is exactly one block
        self._inwards, self._outwards = cipher.encryptor(), cipher.decryptor()

    def local(self, portable: UUID) -> UUID:
        return UUID(bytes=self._inwards.update(portable.bytes))

    def portable(self, local: UUID) -> UUID:
        return UUID(bytes=self._outwards.update(local.bytes))
