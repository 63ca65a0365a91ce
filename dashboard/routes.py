"""Routes of the JSON API. A function's signature both checks its requests and documents them."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, get_origin

from flask import Response, request
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from common.validation import explain

JSON = "application/json"
PATH_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


class Model(BaseModel):
    """The base of what the API takes and gives. A field's docstring is its description."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Route:
    """One method at one path.

    A parameter named `body` is the request's JSON. One whose type is in `provided` is handed in
    by the dashboard. The others come from the path or the query. The function returns a value of
    its declared type, None for "no content", or a `Response` whose type is `media_type`.
    """

    def __init__(
        self,
        method: str,
        path: str,
        function: Callable[..., Any],
        media_type: str,
        provided: Collection[type],
    ) -> None:
        self.method, self.path, self.function, self.media_type = method, path, function, media_type
        signature = inspect.signature(function, eval_str=True)
        parameters = dict(signature.parameters)
        body = parameters.pop("body", None)
        self.body: TypeAdapter[Any] | None = TypeAdapter(body.annotation) if body else None
        self.needs = {n: p.annotation for n, p in parameters.items() if p.annotation in provided}
        fields: dict[str, Any] = {
            name: (p.annotation, ... if p.default is p.empty else p.default)
            for name, p in parameters.items()
            if name not in self.needs
        }
        self.arguments = create_model(function.__name__, __base__=Model, **fields)
        self.returns = signature.return_annotation
        self.answer: TypeAdapter[Any] | None = (
            None if self.returns in (None, Response) else TypeAdapter(self.returns)
        )

    def respond(self, in_path: Mapping[str, Any], provide: Callable[[type], Any]) -> Response:
        given = {name: provide(kind) for name, kind in self.needs.items()}
        result = self.function(**self._read_request(in_path), **given)
        if isinstance(result, Response):
            result.mimetype = self.media_type
            return result
        if self.answer is None:
            return Response(status=204)
        return Response(self.answer.dump_json(result), mimetype=JSON)

    def _read_request(self, in_path: Mapping[str, Any]) -> dict[str, Any]:
        query: dict[str, Any] = request.args.to_dict()
        for name, field in self.arguments.model_fields.items():
            if name in query and get_origin(field.annotation) in (list, tuple):
                query[name] = request.args.getlist(name)
        if self.body and not request.is_json:
            raise UnsupportedMediaType(f"send the body as {JSON}")
        try:
            arguments = dict(self.arguments.model_validate({**query, **in_path}))
            if self.body:
                arguments["body"] = self.body.validate_json(request.get_data())
        except ValidationError as error:
            raise BadRequest(explain(error)) from None
        return arguments
