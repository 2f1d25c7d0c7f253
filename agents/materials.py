"""What an agent is given to read: skills and context files."""

from pydantic import BaseModel

from workspace.inputs import Input


class Pinned(BaseModel, frozen=True):
    """A skill or a context file, by its content, so that a version keeps it as it was."""

    name: str
    digest: str


class NewContextFile(Input):
    """With no content, the agent's file of this name stays as it is."""

    name: str
    content: str | None = None
    content_base64: str | None = None


SkillNames = list[str]
ContextFiles = list[NewContextFile]
