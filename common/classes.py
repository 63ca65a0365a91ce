"""The one set of class names: COCO's, under its own ids, which have gaps."""

from collections.abc import Iterable
from difflib import get_close_matches

from common.errors import TandemError

_BY_ID = (
    "-, person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, "
    "fire hydrant, -, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, "
    "elephant, bear, zebra, giraffe, -, backpack, umbrella, -, -, handbag, tie, suitcase, "
    "frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, skateboard, "
    "surfboard, tennis racket, bottle, -, wine glass, cup, fork, knife, spoon, bowl, banana, "
    "apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, "
    "potted plant, bed, -, dining table, -, -, toilet, -, tv, laptop, mouse, remote, keyboard, "
    "cell phone, microwave, oven, toaster, sink, refrigerator, -, book, clock, vase, scissors, "
    "teddy bear, hair drier, toothbrush"
)

CLASS_NAMES = {number: name for number, name in enumerate(_BY_ID.split(", ")) if name != "-"}
CLASS_IDS = {name: number for number, name in CLASS_NAMES.items()}

# What people who watch a road, yard or entrance want boxed.
DEFAULT_CLASSES = ("person", "bicycle", "car", "motorcycle", "bus", "truck")

# Detectors confuse these with each other, so one object may carry any of them.
VEHICLE_IDS = tuple(CLASS_IDS[name] for name in ("car", "bus", "truck"))


def class_ids(names: Iterable[str]) -> tuple[int, ...]:
    """The COCO ids of `names`, in any letter case."""
    wanted = [name.strip().lower() for name in names]
    for name in wanted:
        if name not in CLASS_IDS:
            hints = get_close_matches(name, CLASS_IDS) or DEFAULT_CLASSES
            raise TandemError(f"unknown class {name!r}; COCO's names include {', '.join(hints)}")
    return tuple(CLASS_IDS[name] for name in wanted)
