import numpy as np
import pytest

from appliance.policies.learned import INPUTS, SIGNS
from common.errors import TandemError
from common.link import Link
from common.settings import EdgeSettings
from edge.store.database import migrate, open_store
from edge.store.learning import model_of, standing
from models.qfile import export
from models.qnetwork import initial_weights
from tandem.wiring import learning


def live_model(folder, **chosen):
    settings = EdgeSettings(data_folder=folder, learning=chosen)
    store = open_store(settings)
    migrate(store)
    learning.parts(settings, Link(settings.broker), store)
    return model_of(store, standing(store).live)


def test_a_policy_trained_for_the_site_goes_live_and_a_wrong_file_does_not(tmp_path):
    file = tmp_path / "site.onnx"
    weights = initial_weights([len(SIGNS), 8, 2], np.random.default_rng(0))
    shipped = live_model(tmp_path)
    file.write_bytes(export(weights, "another.agent"))
    with pytest.raises(TandemError, match=r"site\.onnx is a network for 'another\.agent'"):
        live_model(tmp_path, policy=file)
    file.write_bytes(export(weights, INPUTS))
    assert live_model(tmp_path, policy=file) == file.read_bytes() != shipped
