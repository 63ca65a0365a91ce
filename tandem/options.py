"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from common.errors import TandemError

if TYPE_CHECKING:
    from common.controls import Controls

DetectorName = Annotated[str, typer.Option("--detector", help="detr, faster-rcnn or an ONNX file.")]
DetectorKind = Annotated[
    str | None, typer.Option("--detector-kind", help="zoo, torchvision or yolo, if ambiguous.")
]
Classes = Annotated[
    str | None,
    typer.Option(help="COCO names, such as person,car. Default: people and road vehicles."),
]


def checked_controls(
    preset: str = "balanced", *, classes: str | None = None, **options: object
) -> "Controls":
    """The preset's controls, changed by the options that were given."""
    from pydantic import ValidationError

    from common.controls import PRESETS, Controls
    from common.validation import explain

    if preset.lower() not in PRESETS:
        raise TandemError(f"unknown preset {preset!r}; choose one of {', '.join(PRESETS)}")
    alpha, beta = PRESETS[preset.lower()]
    if classes is not None:
        options["classes"] = [name for name in classes.split(",") if name.strip()]
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Controls(alpha=alpha, beta=beta).changed(**given)
    except ValidationError as error:
        raise TandemError(explain(error)) from None
