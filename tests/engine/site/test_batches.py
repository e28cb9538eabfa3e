import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.core.channels import GRAIN, Channel
from engine.core.errors import UserError
from engine.jobs import Cancelled, Job
from engine.plant.importing import Delivery, import_logbooks
from engine.site import assets, audit, batches
from engine.site.assets import Asset
from tests.helpers import ROOT, as_csv, daily_log, examined_text, import_text, simulated_silo, stored

KILLED_IMPORT = """
import os, sys
from pathlib import Path
from engine.jobs import Job
from engine.plant.importing import Delivery, import_logbooks
from engine.site.opening import open_site
from tests.helpers import as_csv, examined_text, simulated_silo

site = open_site(Path(sys.argv[1]), Job())
job = Job(lambda progress: progress.text == "Storing readings" and progress.share > 0.7 and os._exit(9))
import_logbooks(site, [Delivery(examined_text(as_csv(simulated_silo(6000, 50, 4)), "UTC"), "New")], job)
"""


def undo_last(site):
    batches.undo_batch(site, batches.list_batches(site)[0])


def test_an_overlapping_file_adds_only_what_is_new_and_shows_conflicts(site):
    import_text(site, daily_log([1, "", 3]))
    outcome = import_text(site, daily_log([1, 2, 3.5, 4]))
    assert (outcome.added, outcome.unchanged, outcome.conflicting) == (2, 1, 1)
    assert [(c.channel.name, c.stored, c.offered) for c in outcome.conflicts] == [("T1", 3, 3.5)]
    assert stored(site) == {"T1": [1, 2, 3, 4]}


def test_undo_brings_back_what_was_replaced_and_removes_what_was_made(site):
    import_text(site, daily_log([1, 2]))
    import_text(site, daily_log(["7,5", ",6"], "t1,T2"), replace_stored=True)
    assert stored(site) == {"T1": [7, 2], "T2": [5, 6]}
    undo_last(site)
    assert stored(site) == {"T1": [1, 2]}


def test_undo_never_takes_readings_that_a_later_file_also_had(site):
    import_text(site, daily_log([1, 2]))
    import_text(site, daily_log([2, 3], first_day=1))
    with pytest.raises(UserError, match=r"Undo log\.csv first"):
        batches.undo_batch(site, batches.list_batches(site)[-1])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.lists(st.integers(1, 3), min_size=1, max_size=4), st.booleans()),
        min_size=1,
        max_size=4,
    )
)
def test_imports_and_undos_behave_like_a_dictionary(site, files):
    assets.save_assets(site, [], assets.list_assets(site))
    states = [{}]
    for first_day, values, replacing in files:
        import_text(site, daily_log(values, first_day=first_day), replace_stored=replacing)
        offered = dict(enumerate(values, first_day))
        if (state := states[-1] | offered if replacing else offered | states[-1]) != states[-1]:
            states.append(state)
    while state := states.pop():
        assert stored(site)["T1"] == [state[day] for day in sorted(state)]
        undo_last(site)
    assert stored(site) == {}


def test_a_kill_in_the_middle_of_an_import_leaves_the_site_as_it_was(site):
    import_text(site, daily_log([1, 2]))
    assert subprocess.run([sys.executable, "-c", KILLED_IMPORT, site.path], cwd=ROOT).returncode == 9
    assert [asset.name for asset in assets.list_assets(site)] == ["Silo"]
    assert stored(site) == {"T1": [1, 2]}


def test_a_trial_a_cancel_and_a_bad_second_file_store_nothing(site):
    good, metres, hours = (Delivery(examined_text(daily_log([1], h), "UTC"), "Silo") for h in ("T1", "A (m)", "A (m)"))
    assert import_logbooks(site, [good], Job(), trial=True)[0].added == 1
    job = Job(lambda _: job.cancel())
    with pytest.raises(Cancelled):
        import_logbooks(site, [good], job)
    hours = replace(hours, examined=examined_text("time,A (m)\n,[h]\n2026-01-01,1", "UTC"))
    with pytest.raises(UserError, match="in h here, but in m"):
        import_logbooks(site, [good, metres, hours], Job())
    assert assets.list_assets(site) == []
    assert len(audit.trail(site, "UTC").rows) == 1


def test_a_renamed_column_continues_the_only_channel_with_its_role(site):
    import_text(site, daily_log(["14,60"], "outlet_moisture,t3"))
    import_text(site, daily_log(["15,61"], "Moisture Out %,Module T3 (°C)", first_day=1))
    assert stored(site) == {"outlet_moisture": [14, 15], "t3": [60, 61]}


def test_channels_that_only_share_a_role_stay_apart(site):
    import_text(site, daily_log([40], "Inlet air RH"))
    import_text(site, daily_log([95], "Exhaust RH"))
    assert stored(site) == {"Inlet air RH": [40], "Exhaust RH": [95]}


def test_a_renamed_channel_still_takes_its_old_column(site):
    import_text(site, daily_log([1]))
    silo = assets.find_asset(site, "Silo")
    assets.save_assets(site, [replace(silo, channels=(replace(silo.channels[0], name="Hot corner"),))])
    import_text(site, daily_log([1, 2]))
    assert stored(site) == {"Hot corner": [1, 2]}


def test_a_file_is_not_stored_twice_on_two_clocks(site):
    import_text(site, daily_log([1, 2, 3]))
    with pytest.raises(UserError, match="stored twice"):
        import_logbooks(site, [Delivery(examined_text(daily_log([1, 2, 3]), "America/Chicago"), "Silo")], Job())


def test_a_deleted_channel_never_lends_its_readings_to_a_new_one(site):
    import_text(site, daily_log(["1,2"], "T1,T2"))
    silo = assets.find_asset(site, "silo")
    assets.save_assets(site, [replace(silo, channels=silo.channels[:1])])
    assets.save_assets(site, [replace(silo, channels=(silo.channels[0], Channel("T2", GRAIN, "°C")))])
    assert stored(site) == {"T1": [1], "T2": [None]}


def test_edits_and_limits_are_audited_and_can_be_filtered(site):
    name = "x'); DROP TABLE audit; -- 100%"
    import_text(site, as_csv(simulated_silo(3)), asset=name)
    silo = assets.find_asset(site, name)
    assets.save_assets(
        site,
        [
            replace(
                silo,
                rules=(replace(silo.rules[0], limit=30), *silo.rules[1:]),
                channels=(replace(silo.channels[0], z=9), *silo.channels[1:]),
            )
        ],
    )
    assert [row[2:] for row in audit.trail(site, "UTC", action="limit").rows] == [
        ["limit", name, "High grain temperature, limit: 25 to 30"]
    ]
    assert [row[-1] for row in audit.trail(site, "UTC", text="X1_Y1").rows] == ["Channel x1_y1_z1, layer: 1 to 9"]
    assert audit.trail(site, "UTC").rows[0][1] == audit.author()


@pytest.mark.parametrize(
    ("asset", "message"),
    [
        (Asset("silo", "silo"), "already an asset"),
        (Asset(" ", "silo"), "needs a name"),
        (Asset("B", "silo", channels=(Channel("a"), Channel("A"))), "two channels"),
        (Asset("B", "silo", channels=(Channel("a", GRAIN, "m"),)), "kept in °C"),
    ],
)
def test_a_bad_edit_stores_none_of_the_others(site, asset, message):
    with pytest.raises(UserError, match=message):
        assets.save_assets(site, [Asset("Silo", "silo"), asset])
    assert assets.list_assets(site) == []
