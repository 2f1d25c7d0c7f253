"""What an ACP tool is started with, for a run and for a probe alike."""

from pathlib import Path

from crewroom.daemon.environment import passwords_in
from crewroom.daemon.masking import Masker
from crewroom.daemon.profiles.base import Place, Profile, Setup
from crewroom.daemon.profiles.sign_in import link_sign_in, secrets_in, secrets_in_file


def prepare(profile: Profile, place: Place, masker: Masker) -> Setup:
    place.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    setup = profile.set_up(place)
    link_sign_in(setup.shared_files)
    masker.add([*setup.secrets, *secrets_in(setup.sign_in), *passwords_in(setup.sign_in.values())])
    mask_sign_in(setup, masker)
    return setup


def mask_sign_in(setup: Setup, masker: Masker) -> None:
    for file in setup.shared_files.values():
        masker.add(secrets_in_file(file))


def git_guards(folder: Path) -> dict[str, str]:
    """Tools run git unasked, and git runs programs that a repository's settings name.

    So it must find neither a repository above the folder, nor a bare one made in it out of ordinary files.
    """
    return {
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.bareRepository",
        "GIT_CONFIG_VALUE_0": "explicit",
    }
