"""The console's page, and the files that it loads."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

_STATIC = Path(__file__).with_name("static")
_PAGE = (_STATIC / "index.html").read_text(encoding="utf-8")
(_IMPORT_MAP,) = re.findall(r'<script type="importmap">(.*?)</script>', _PAGE, re.DOTALL)
_POLICY = (
    "default-src 'self'",
    f"script-src 'self' 'sha256-{base64.b64encode(hashlib.sha256(_IMPORT_MAP.encode()).digest()).decode()}'",
    # A report that the console shows inherits this policy, and carries its own styles.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
# Otherwise a browser could run some modules of the last release beside those of this one.
_ALWAYS_ASK = {"Cache-Control": "no-cache"}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def get_console() -> HTMLResponse:
    return HTMLResponse(_PAGE, headers=_ALWAYS_ASK | {"Content-Security-Policy": "; ".join(_POLICY)})


class ConsoleFiles(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_STATIC)

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_ALWAYS_ASK)
        return response
