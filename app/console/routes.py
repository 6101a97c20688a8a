from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

router = APIRouter(include_in_schema=False)

STATIC = Path(__file__).parent / "static"
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


@router.get("/")
async def get_console() -> FileResponse:
    return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": _POLICY})
