"""The OpenAPI document as pages to browse."""
