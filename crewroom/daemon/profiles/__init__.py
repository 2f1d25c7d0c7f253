"""What differs between the coding tools. A profile's key is the name of its runtime, and of the tool's own command."""

from crewroom.daemon.profiles.base import Profile
from crewroom.daemon.profiles.claude import ClaudeCode
from crewroom.daemon.profiles.codex import Codex
from crewroom.daemon.profiles.gemini import GeminiCli
from crewroom.daemon.profiles.opencode import OpenCode

PROFILES: dict[str, Profile] = {"claude": ClaudeCode(), "codex": Codex(), "opencode": OpenCode(), "gemini": GeminiCli()}
