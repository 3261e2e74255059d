"""Self-contained HTML pages."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("textattack_pad.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    """Fill a file of `templates/`. Every value is escaped, so users' text stays text."""
    return _TEMPLATES.get_template(template).render(**values)
