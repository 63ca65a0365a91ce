"""The OpenAPI description of the routes, made from their signatures and docstrings."""

import inspect
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from dashboard.routes import JSON, PATH_PARAMETER, Model, Route

Json = dict[str, Any]


class Refusal(Model):
    error: str
    """One line that names the cause."""


def describe(routes_by_feature: Mapping[str, Sequence[Route]]) -> Json:
    wanted: list[tuple[Any, JsonSchemaMode, TypeAdapter[Any]]] = [
        (Refusal, "serialization", TypeAdapter(Refusal))
    ]
    for routes in routes_by_feature.values():
        for route in routes:
            wanted.append(((route, "arguments"), "validation", TypeAdapter(route.arguments)))
            if route.body:
                wanted.append(((route, "body"), "validation", route.body))
            if route.answer:
                wanted.append(((route, "answer"), "serialization", route.answer))
    found, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")
    schemas = {key: schema for (key, _), schema in found.items()}
    components = shared["$defs"]

    paths: dict[str, Json] = {}
    for feature, routes in routes_by_feature.items():
        for route in routes:
            # The arguments are listed one by one, so their model is no component.
            arguments = components.pop(schemas[route, "arguments"]["$ref"].rpartition("/")[2])
            methods = paths.setdefault(PATH_PARAMETER.sub(r"{\1}", route.path), {})
            methods[route.method.lower()] = _operation(feature, route, arguments, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tandem", "version": version("tandem-vision")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(feature: str, route: Route, arguments: Json, schemas: Mapping[Any, Json]) -> Json:
    summary, _, description = (inspect.getdoc(route.function) or "").partition("\n\n")
    in_path = PATH_PARAMETER.findall(route.path)
    answer = {route.media_type: {"schema": schemas.get((route, "answer"), {})}}
    success: Json = (
        {"204": {"description": "Done."}}
        if route.returns is None
        else {"200": {"description": "The answer.", "content": answer}}
    )
    refusal = {"description": "Refused.", "content": {JSON: {"schema": schemas[Refusal]}}}
    operation: Json = {
        "operationId": f"{feature}_{route.function.__name__}",
        "tags": [feature],
        "summary": summary,
        "description": description,
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in arguments.get("required", ()),
                "schema": schema,
            }
            for name, schema in arguments["properties"].items()
        ],
        "responses": {**success, "default": refusal},
    }
    if route.body:
        content = {JSON: {"schema": schemas[route, "body"]}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation
