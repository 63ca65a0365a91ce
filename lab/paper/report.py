"""The report: one HTML file that needs nothing beside it."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from lab.paper.agent import TABLE_III
from lab.paper.claims import SETTLED_WITHIN, SMOOTHING_EPISODES, judge
from lab.paper.clip import Clip
from lab.paper.experiments import Trial
from lab.paper.figures import plots
from lab.paper.testbed import DELAYS, LIGHT_INTERVAL_S


def render(clip: Clip, trials: Sequence[Trial]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["data_url"] = _data_url
    episodes = len(trials[0].curves_together[0])
    return templates.get_template("report.html").render(
        clip=clip,
        seeds=len(trials),
        episodes=episodes,
        last_epsilon=TABLE_III.epsilon_at(episodes * (len(clip) - 1)),
        verdicts=judge(trials),
        plots=plots(trials),
        recall_error=max(abs(error) for trial in trials for error in trial.recall_errors),
        delays=DELAYS,
        light_interval_s=LIGHT_INTERVAL_S,
        smoothing_episodes=SMOOTHING_EPISODES,
        settled_within=SETTLED_WITHIN,
    )


def _data_url(figure: Figure) -> str:
    drawing = io.BytesIO()
    # With no date and a fixed salt, the same run gives the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "tandem"}):
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
