"""Trained models as the site keeps them: a card as text, and ONNX graphs by name."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from engine.site import audit, schema
from engine.site.assets import Asset
from engine.site.database import Site

_model, _graph = schema.models.c, schema.model_graphs.c


class StoredModel(NamedTuple):
    id: int
    chosen: bool
    card: str


def list_models(site: Site, asset: Asset) -> list[StoredModel]:
    """Newest first."""
    query = select(_model.id, _model.chosen, _model.card).where(_model.asset_id == asset.id).order_by(_model.id.desc())
    with site.view() as connection:
        return [StoredModel(*row) for row in connection.execute(query)]


def load_graphs(site: Site, model_id: int) -> dict[str, bytes]:
    with site.view() as connection:
        rows = connection.execute(select(_graph.name, _graph.onnx).where(_graph.model_id == model_id))
        return {row.name: row.onnx for row in rows}


def add_model(site: Site, asset: Asset, card: str, graphs: Mapping[str, bytes], choose: bool, detail: str) -> int:
    with site.change() as connection:
        row = {"asset_id": asset.id, "chosen": False, "card": card}
        model_id: int = connection.execute(insert(schema.models).returning(_model.id), row).scalar_one()
        for name, onnx in graphs.items():
            connection.execute(insert(schema.model_graphs).values(model_id=model_id, name=name, onnx=onnx))
        if choose:
            _choose(connection, asset, model_id)
        audit.record(connection, "model", asset.name, f"Model {model_id} {detail}{' and chosen' if choose else ''}")
    return model_id


def choose_model(site: Site, asset: Asset, model_id: int) -> None:
    with site.change() as connection:
        _choose(connection, asset, model_id)
        audit.record(connection, "model", asset.name, f"Model {model_id} chosen")


def delete_model(site: Site, asset: Asset, model_id: int) -> None:
    """If it was the chosen one, the asset has no forecast until another is chosen or trained."""
    with site.change() as connection:
        connection.execute(delete(schema.models).where(_model.id == model_id))
        audit.record(connection, "delete", asset.name, f"Model {model_id} deleted")


def _choose(connection: Connection, asset: Asset, model_id: int) -> None:
    connection.execute(update(schema.models).where(_model.asset_id == asset.id).values(chosen=_model.id == model_id))
