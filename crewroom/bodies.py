from django.conf import settings

from workspace.errors import TooLarge


def too_large() -> TooLarge:
    """For Django's RequestDataTooBig, wherever it is met."""
    return TooLarge(f"A request can be at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MiB.")
