"""`tandem policy bench`: the keyframe policy beside tuned rules."""

from pathlib import Path
from typing import Annotated

import typer

from tandem.options import DetectorKind, DetectorName

app = typer.Typer()
policy = typer.Typer(help="Measure the keyframe policy.", no_args_is_help=True)
app.add_typer(policy, name="policy")


@policy.command()
def bench(
    clips: Annotated[
        list[Path],
        typer.Argument(help="Labelled folders, or videos, which the detector then labels."),
    ],
    file: Annotated[
        Path | None, typer.Option("--policy", help="From `tandem train`. Default: the shipped one.")
    ] = None,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
) -> None:
    """Compare the policy with fixed rules, on clips that it was not trained on."""
    from contextlib import closing

    from rich.console import Console

    from appliance.policies.learned import SHIPPED_POLICY, LearnedPolicy
    from lab.bench.policy_report import report
    from lab.clips import load_labelled, load_model_labelled
    from lab.detection_cache import DetectionCache

    learned = LearnedPolicy(file or SHIPPED_POLICY)
    loaded = []
    for path in clips:
        if (path / "gt.txt").exists():
            loaded.append(load_labelled(path))
        else:
            with closing(DetectionCache(path, detector, kind=detector_kind)) as cache:
                loaded.append(load_model_labelled(path, cache))
    console = Console(width=120, markup=False)
    for table in report(loaded, learned):
        console.print(table)
