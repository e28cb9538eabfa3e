import os
import subprocess
import sys

import pytest

from engine.core.errors import UserError
from engine.jobs import Cancelled, Job, Trainer
from engine.learning.model_files import vet_model
from tests.helpers import ROOT


def process_id(job):
    job.report("working", 0.5, loss=2.0)
    return os.getpid()


def endless(job):
    while True:
        job.report("working")


def refusal(_job):
    raise UserError("No, and here is why.")


def crash(_job):
    os._exit(1)


@pytest.fixture
def trainer():
    made = Trainer()
    yield made
    made.stop()


def test_work_runs_in_one_other_process_and_reports(trainer):
    heard = []
    first, second = trainer.run(Job(heard.append), process_id), trainer.run(Job(), process_id)
    assert first == second != os.getpid()
    assert [(progress.text, progress.share, progress.loss) for progress in heard] == [("working", 0.5, 2.0)]


def test_it_carries_on_after_a_cancel_a_refusal_and_a_crash(trainer):
    job = Job(lambda _: job.cancel())
    with pytest.raises(Cancelled):
        trainer.run(job, endless)
    with pytest.raises(UserError, match="here is why"):
        trainer.run(Job(), refusal)
    with pytest.raises(UserError, match="training process stopped"):
        trainer.run(Job(), crash)
    with pytest.raises(RuntimeError, match="AttributeError"):
        trainer.run(Job(), vet_model, None)
    assert trainer.run(Job(), process_id) > 0


def test_the_window_imports_nothing_that_would_freeze_it():
    heavy = "{'torch', 'onnx', 'pandas', 'reportlab', 'alembic'}"
    code = f"import sys, app.launch; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "[]"
