"""The addresses of calls, below /v1."""

from urllib.parse import quote


def address(collection: str, name: str, call: str = "") -> str:
    return f"/{collection}/{quote(name, safe='')}/{call}".rstrip("/")
