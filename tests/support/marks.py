import pytest


def repeat(*values):
    """A slow case that is much like another, so QUICK=1 leaves it out."""
    return pytest.param(*values, marks=pytest.mark.repeat)
