"""Models as files to pass between sites: a zip of the card and its ONNX graphs."""

import io
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from engine.core.errors import UserError
from engine.core.files import read_bytes, replacing
from engine.jobs import Job
from engine.learning import graphs
from engine.learning.card import Card, Model

SUFFIX = ".gdmodel"
CARD = "card.json"
MOST_BYTES = 50_000_000


def write_model(model: Model, target: Path) -> None:
    with replacing(target) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        archive.writestr(CARD, model.card.to_text())
        for name, content in model.graphs.items():
            archive.writestr(f"{name}.onnx", content)


def read_model(path: Path) -> Model:
    """The graphs have not been vetted."""
    cure = f"Choose a {SUFFIX} file exported from the Models tab."
    try:
        with ZipFile(io.BytesIO(read_bytes(path, MOST_BYTES, cure))) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                raise UserError(f"{path.name} unpacks to more than {MOST_BYTES // 10**6} MB. {cure}")
            card = Card.from_text(archive.read(CARD))
            names = {name for horizon in card.horizons for name in horizon.weights}
            return Model(card, {name: archive.read(f"{name}.onnx") for name in sorted(names)})
    except (BadZipFile, KeyError, RuntimeError, EOFError, ValueError, zlib.error) as error:
        raise UserError(
            f"{path.name} is not a whole GrainDesk model: it needs a card, with its inputs, units and test errors, "
            f"beside its ONNX graphs. {cure}"
        ) from error


def vet_model(model: Model, job: Job) -> None:
    for name, content in model.graphs.items():
        job.report("Checking the model")
        graphs.vet(name, content)
