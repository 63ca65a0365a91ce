"""What a module in dashboard/features/ declares: routes, pages, additions to pages and services."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

from dashboard import features
from dashboard.routes import JSON

Function = TypeVar("Function", bound=Callable[..., Any])
Service = TypeVar("Service", bound=type)


@dataclass(frozen=True)
class Page:
    """A page at `path`. Its files are named from static/features/."""

    path: str
    title: str
    script: str
    """Its default export takes the address's parameters and `extend`, and returns elements."""
    style: str | None = None
    menu_order: int | None = None
    """Where it stands in the navigation. With None it is not listed."""


@dataclass(frozen=True)
class Addition:
    """A script whose default export is given the parts that the page at `path` offers."""

    path: str
    script: str
    style: str | None = None


@dataclass
class Feature:
    """Each module in dashboard/features/ has one of these, named `feature`."""

    pages: list[Page] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)
    routes: list[tuple[str, str, Callable[..., Any], str]] = field(default_factory=list, init=False)
    services: list[type] = field(default_factory=list, init=False)

    def route(
        self, method: str, path: str, media_type: str = JSON
    ) -> Callable[[Function], Function]:
        """Serve the decorated function, behind sign-in, as `dashboard.routes.Route` describes."""

        def register(function: Function) -> Function:
            self.routes.append((method, path, function, media_type))
            return function

        return register

    def service(self, kind: Service) -> Service:
        """Make one `kind(site)` at start-up. Routes ask for it by type, others by `site[kind]`."""
        self.services.append(kind)
        return kind


def find_features() -> dict[str, Feature]:
    return {
        module.name: import_module(f"{features.__name__}.{module.name}").feature
        for module in pkgutil.iter_modules(features.__path__)
    }
