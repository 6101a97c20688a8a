"""Reports as pages that need no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.reports.drawing import draw
from app.reports.page import shown
from app.reports.wording import counted, lasting, listed, to_a_share_of, within

_TEMPLATES = Environment(
    loader=PackageLoader("app.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "shown": shown,
    "drawn": draw,
    "counted": counted,
    "lasting": lasting,
    "listed": listed,
}
_TEMPLATES.filters |= {"to_a_share_of": to_a_share_of, "within": within}
_TEMPLATES.filters["on"] = lambda time, clock: clock.day(time)


def render(template: str, **content: object) -> str:
    return _TEMPLATES.get_template(template).render(content)
