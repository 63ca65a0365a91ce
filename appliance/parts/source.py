"""The operator's choice of source and rate. It is kept on the camera, and only once it works."""

import logging
from typing import Any

from pydantic import TypeAdapter, ValidationError

from appliance.parts import CameraPart, Rig
from appliance.sources.live import Choice, Trial
from common.files import private_file
from common.messages.source import ChangeSource
from common.messages.status import ChangeState, SourceStatus
from common.parts import Handlers

log = logging.getLogger(__name__)

# What the camera's own settings said, and what the operator chose instead.
_Saved = TypeAdapter(tuple[Choice, Choice])


class RemoteSource(CameraPart):
    """Make it before the source starts, so that a restart never shows the replaced view."""

    def __init__(self, rig: Rig) -> None:
        self._source = rig.source
        self._own = rig.source.choice
        self._file = rig.settings.own_folder() / "source.json"
        self._request: str | None = None
        self._trial: Trial | None = None
        self._restore()

    def handlers(self) -> Handlers:
        return {ChangeSource: self._change}

    def report(self, now_s: float) -> dict[str, Any]:
        source, trial = self._source, self._trial
        state: ChangeState = "applied"
        if trial and not trial.over:
            state = "pending"
        elif trial and trial.refusal:
            state = "refused"
        status = SourceStatus(
            name=source.name,
            fps=source.choice.fps,
            edited=source.choice != self._own,
            first_frame=source.first_frame,
            request=self._request,
            state=state,
            refusal=trial.refusal if trial else None,
        )
        return {"source": status}

    def _change(self, change: ChangeSource, _: float) -> None:
        # The sender repeats itself, so a request that comes during a trial is taken after it.
        if change.request == self._request or (self._trial and not self._trial.over):
            return
        choice = Choice(change.address or self._source.choice.address, change.fps)
        self._request = change.request
        self._trial = self._source.try_out(self._own if change.reset else choice, self._save)

    def _save(self, choice: Choice) -> None:
        if choice == self._own:
            self._file.unlink(missing_ok=True)
            return
        with private_file(self._file) as stream:
            stream.write(_Saved.dump_json((self._own, choice)).decode())

    def _restore(self) -> None:
        try:
            replaced, chosen = _Saved.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return
        except (OSError, ValidationError):
            log.error("%s cannot be read, so the settings' source is used", self._file)
            return
        # The later edit wins: a line changed in the settings since then ends its override.
        own = self._own
        choice = Choice(
            chosen.address if replaced.address == own.address else own.address,
            chosen.fps if replaced.fps == own.fps else own.fps,
        )
        if replaced != own:
            self._save(choice)
        self._source.start_with(choice)
