"""The storyboard: a page that needs no server, with a card for each stretch of the summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

VIDEO = "summary.mp4"
PAGE = "storyboard.html"
STILLS = "stills"


@dataclass
class Card:
    camera: str
    start_s: float
    end_s: float
    position_s: float  # where it begins in the video
    still: str  # the picture's path, from the summary's folder


def storyboard_page(cards: Sequence[Card], clock: Callable[[float], str]) -> str:
    template = Template(Path(__file__).with_name("storyboard.html").read_text("utf-8"))
    items = [
        f'<li><a href="{VIDEO}#t={card.position_s}" data-position="{card.position_s}">'
        f'<img src="{card.still}" alt="" loading="lazy">'
        f"<span><b>{escape(clock(card.start_s))}</b> {escape(card.camera)}</span></a></li>"
        for card in cards
    ]
    lead = "Choose a picture to play from there." if cards else "Nothing happened."
    return template.substitute(video=VIDEO, lead=lead, cards="\n".join(items))
