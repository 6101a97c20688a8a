"""Reports as pages that need no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.reports.drawing import draw
from app.reports.page import shown
from app.reports.wording import counted, lasting, listed, to_a_share_of, with_unit, within

_TEMPLATES = Environment(
    loader=PackageLoader("app.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _css_text(text: str) -> str:
    """For a quoted string in a style sheet, where no character may mean anything."""
    return "".join(f"\\{ord(character):06x}" for character in text)


_WORDINGS = (shown, counted, lasting, listed, to_a_share_of, with_unit, within)
_TEMPLATES.filters |= {wording.__name__: wording for wording in _WORDINGS}
_TEMPLATES.filters |= {"drawn": draw, "css_text": _css_text, "on": lambda time, clock: clock.day(time)}


def render(template: str, **content: object) -> str:
    return _TEMPLATES.get_template(template).render(content)
