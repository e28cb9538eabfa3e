import os
from contextlib import closing

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from engine.site.opening import create_site
from tests.helpers import SHARED

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def site(tmp_path):
    with closing(create_site(tmp_path / "Plant.graindesk", "UTC")) as made:
        yield made


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the measured files in ../shared/data are not here")
    return SHARED


@pytest.fixture(scope="session")
def qapp():
    from app.launch import application

    return application()
