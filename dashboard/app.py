"""The Flask application: every feature's pages and routes, behind one check."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from flask import Flask, Response, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import OperationalError
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable, Unauthorized

from common.errors import TandemError
from dashboard import guards
from dashboard.door import door
from dashboard.feature import Feature, Page
from dashboard.openapi import describe
from dashboard.routes import Route
from dashboard.site import Site
from dashboard.sockets import Sockets
from edge.store.accounts import Credential

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 256 * 1024
FEATURE_FILES = "/static/features/"
# The ways in, and the static files, which are the same in every installation.
PUBLIC_ENDPOINTS = ("signin.sign_in", "signin.follow_link", "door.authority", "door.join", "static")


def create_app(site: Site, features: Mapping[str, Feature]) -> Flask:
    app = Flask("dashboard")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(partial(_admit, site))
    app.after_request(guards.add_headers)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(TandemError, lambda error: _refuse(BadRequest(str(error))))
    app.register_error_handler(OperationalError, _refuse_for_the_database)
    app.register_blueprint(site.gate.blueprint)
    app.register_blueprint(door(site))
    _add_routes(app, site, features)
    for feature in features.values():
        for page in feature.pages:
            app.add_url_rule(page.path, page.path, partial(_show, page, list(features.values())))
    Sockets(app, site)
    return app


def _add_routes(app: Flask, site: Site, features: Mapping[str, Feature]) -> None:
    services = [kind for feature in features.values() for kind in feature.services]
    for kind in services:
        site[kind]  # makes it now, so that it is listening when the link starts
    provided = [Site, Credential, *services]

    def respond(route: Route, /, **in_path: Any) -> Response:
        return route.respond(in_path, lambda kind: g.caller if kind is Credential else site[kind])

    routes = {
        name: [Route(*declared, provided) for declared in feature.routes]
        for name, feature in features.items()
    }
    for own_routes in routes.values():
        for route in own_routes:
            endpoint = f"{route.method} {route.path}"
            app.add_url_rule(route.path, endpoint, partial(respond, route), methods=[route.method])
    description = describe(routes)
    app.add_url_rule("/api/openapi.json", "openapi", lambda: jsonify(description))


def _admit(site: Site) -> None:
    guards.check_host(request, site.settings)
    changes = request.method not in guards.SAFE_METHODS
    if changes:
        guards.check_origin(request)
    if request.endpoint in PUBLIC_ENDPOINTS:
        return
    g.caller = site.gate.identify(request)
    if g.caller is None:
        raise Unauthorized("sign in, or send an API token", None, WWWAuthenticate("Bearer"))
    if changes and g.caller.kind == "session":
        guards.check_own_script(request)
    if changes and str(request.url_rule) not in guards.OWN_ACCOUNT_PATHS:
        guards.check_admin(g.caller)


def _show(page: Page, features: Sequence[Feature], /, **in_path: str) -> str:
    additions = [add for feature in features for add in feature.additions if add.path == page.path]
    listed = [one for feature in features for one in feature.pages if one.menu_order is not None]
    styles = [page.style, *(addition.style for addition in additions)]
    return render_template(
        "page.html",
        title=page.title,
        menu=sorted(listed, key=lambda one: one.menu_order or 0),
        styles=[FEATURE_FILES + style for style in styles if style],
        start={
            "script": FEATURE_FILES + page.script,
            "additions": [FEATURE_FILES + addition.script for addition in additions],
            "parameters": in_path,
        },
    )


def _refuse(refusal: HTTPException) -> ResponseReturnValue:
    status = refusal.code or 500
    headers = [header for header in refusal.get_headers() if header[0] != "Content-Type"]
    if request.path.startswith(("/api/", "/metrics")):
        return jsonify(error=refusal.description), status, headers
    if isinstance(refusal, Unauthorized):
        return redirect(url_for("signin.sign_in", next=request.full_path.removesuffix("?")))
    page = render_template("refusal.html", title=refusal.name, cause=refusal.description)
    return page, status, headers


def _refuse_for_the_database(error: OperationalError) -> ResponseReturnValue:
    log.error("the database failed: %s", error.orig)
    return _refuse(ServiceUnavailable("the database cannot be used; the dashboard's log says why"))
