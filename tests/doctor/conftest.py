import pytest

from tests.doctor.clinic import Clinic
from tests.stack.gravitino import SwitchedGravitino
from tests.stack.tokens import TokenEndpoint


@pytest.fixture
def clinic(cli, monkeypatch, tmp_path):
    with TokenEndpoint() as tokens, SwitchedGravitino(tokens=tokens) as gravitino:
        yield Clinic(gravitino, cli, monkeypatch, tmp_path)
