from tests.model_api.conftest import model
from tests.sources.conftest import clock, mock

__all__ = ["clock", "mock", "model"]
