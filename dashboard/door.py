"""The two routes that a newcomer uses. Its code stands in for a sign-in."""

import logging

from flask import Blueprint, Response, request
from pydantic import ValidationError
from werkzeug.exceptions import BadRequest, NotFound

from common.joining import AUTHORITY_PATH, JOIN_PATH, JoinRequest
from common.validation import explain
from dashboard.routes import JSON
from dashboard.site import Site
from edge.trust.invitations import admit
from edge.trust.keys import Keys

log = logging.getLogger(__name__)


def door(site: Site) -> Blueprint:
    blueprint = Blueprint("door", __name__)

    @blueprint.get(AUTHORITY_PATH)
    def authority() -> Response:
        file = Keys(site.settings.data_folder).authority
        if not file.exists():
            raise NotFound("this site has no certificate authority")
        return Response(file.read_bytes(), mimetype="application/x-x509-ca-cert")

    @blueprint.post(JOIN_PATH)
    def join() -> Response:
        try:
            asked = JoinRequest.model_validate_json(request.get_data())
        except ValidationError as error:
            raise BadRequest(explain(error)) from None
        admission = admit(site.settings, site.store, asked)
        log.info("%s %r joined from %s", asked.role, admission.name, request.remote_addr)
        return Response(admission.model_dump_json(), mimetype=JSON)

    return blueprint
