"""The rules for forming groups, which the edge and the dashboard both check."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

from common.errors import TandemError
from common.messages.summaries import ChangeGroup, Group

# Raises a `TandemError` unless the links join all the cameras. DMVF's graph is the camera's code.
CheckGraph = Callable[[Collection[str], Iterable[tuple[str, str]]], object]


def group_of(camera: str, groups: Iterable[Group]) -> Group:
    return next((group for group in groups if camera in group.cameras), Group.of_one(camera))


def regrouped(
    groups: Sequence[Group], change: ChangeGroup, known: Collection[str], check_graph: CheckGraph
) -> list[Group]:
    """`groups` after `change`, or a `TandemError` that says why it cannot be made."""
    others = [group for group in groups if group.name != change.former]
    if change.former is not None and len(others) == len(groups):
        raise TandemError(f"there is no group named {change.former!r}")
    if (group := change.group) is None:
        return others
    if unknown := [camera for camera in group.cameras if camera not in known]:
        raise TandemError(f"there is no camera named {unknown[0]!r}")
    for other in others:
        if other.name == group.name:
            raise TandemError(f"there is already a group named {group.name!r}")
        if shared := set(other.cameras) & set(group.cameras):
            raise TandemError(f"{min(shared)!r} is already in the group {other.name!r}")
    check_graph(group.cameras, group.neighbours)
    return [*others, group]


def without(camera: str, groups: Iterable[Group]) -> list[Group]:
    """`groups` with a camera taken out. Its neighbours are chained, so the graph stays whole."""
    left = []
    for group in groups:
        cameras = tuple(name for name in group.cameras if name != camera)
        near = [name for link in group.links if camera in link for name in link if name != camera]
        links = [link for link in group.links if camera not in link]
        links += pairwise(dict.fromkeys(near))
        if cameras:
            left.append(group.model_copy(update={"cameras": cameras, "links": tuple(links)}))
    return left
