"""The console's page, and the files that it loads."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_STATIC = Path(__file__).with_name("static")
_EDITION = re.compile(r"[0-9a-f]{12}[/\\]")

router = APIRouter(include_in_schema=False)


@cache
def _edition() -> str:
    """Part of each file's address, so that a browser keeps them for good and never mixes two releases."""
    files = sorted(path for path in _STATIC.rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _policy(page: str) -> str:
    (import_map,) = re.findall(r'<script type="importmap">(.*?)</script>', page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    rules = (
        "default-src 'self'",
        f"script-src 'self' 'sha256-{digest}'",
        # A report that the console shows inherits this policy, and carries its own styles.
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data:",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    )
    return "; ".join(rules)


@router.get("/")
def get_console() -> HTMLResponse:
    page = (_STATIC / "index.html").read_text(encoding="utf-8").replace("static/", f"static/{_edition()}/")
    return HTMLResponse(page, headers={"Cache-Control": "no-cache", "Content-Security-Policy": _policy(page)})


class ConsoleFiles(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_STATIC)

    async def get_response(self, path: str, scope: Scope) -> Response:
        edition = _EDITION.match(path)
        response = await super().get_response(path[edition.end() :] if edition else path, scope)
        # During an upgrade, another server's page may ask this one for its files.
        is_own = path.startswith(_edition())
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if is_own else "no-cache"
        return response
