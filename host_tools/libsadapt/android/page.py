"""The app's page as one file, whose policy lets nothing but its own script and style run."""

import base64
import hashlib
from string import Template

from libsadapt.locations import native_sources

SCRIPTS = (
    *("bridge", "elements", "spectrum", "contents", "spot", "notebook", "teaching"),
    *("verdict", "standards", "answer", "history", "instrument", "main"),
)


def page_html() -> bytes:
    """The page, with its style and scripts inside it."""
    folder = native_sources("android_app") / "page"
    style = (folder / "page.css").read_text("utf-8")
    script = "\n".join(
        ['"use strict";', *((folder / f"{name}.js").read_text("utf-8") for name in SCRIPTS)]
    )
    page = Template((folder / "page.html").read_text("utf-8")).substitute(
        style=style, style_hash=_policy_hash(style), script=script, script_hash=_policy_hash(script)
    )
    return page.encode()


def _policy_hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
