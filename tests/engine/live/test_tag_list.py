from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import UserError
from engine.jobs import Job
from engine.live.devices import DS18B20, FUNCTIONS, MOST_TAGS, ORDERS, TYPES, Tag
from engine.live.tag_list import COLUMNS, cable_rows, parse_tag, parse_tags, read_rows, row_of, write_tag_list

CLEAN = """\
name,table,address,type,order,scale,offset,unit,missing
Cable 1 layer 1,holding,0,int16,,0.1,-40.5,°C,-32768
Inlet moisture,input,1200,float32,CDAB,,,%,-999.5
Fan,coil,3,,,,,,
Door,discrete,7,bool,,,,,
"""
TAGS = [
    Tag("Cable 1 layer 1", "holding", 0, "int16", "ABCD", 0.1, -40.5, "°C", (-32768,)),
    Tag("Inlet moisture", "input", 1200, "float32", "CDAB", unit="%", missing=(-999.5,)),
    Tag("Fan", "coil", 3, "bool"),
    Tag("Door", "discrete", 7, "bool"),
]
ROW = {"name": "T1", "table": "holding", "address": "0", "type": "int16"}


def read(path, references=False):
    return list(parse_tags(read_rows(path, Job()), references, path.name).values())


def saved(folder, text, encoding="utf-8"):
    path = folder / "tags.csv"
    path.write_bytes(text.encode(encoding))
    return path


def exported(folder, tags):
    write_tag_list(tags, folder / "export.csv")
    return folder / "export.csv"


def test_a_clean_list(tmp_path):
    assert read(saved(tmp_path, CLEAN)) == TAGS


AS_SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "other case": CLEAN.replace(",".join(COLUMNS), ",".join(COLUMNS).upper())
    .replace("holding", "Holding Register")
    .replace("float32,CDAB", "REAL,cdab"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,,,\n"),
    "a title": "Tags of the north silo\nRevision 2,,\n\n" + CLEAN,
    "a rule under the header": CLEAN.replace("missing\n", "missing\n" + "---," * 8 + "---\n"),
    "columns in another order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "a column of remarks": "".join(f"remark,{line}\n" for line in CLEAN.splitlines()),
    "a manual's headers": CLEAN.replace("name,", "Tag name,").replace(
        "type,order,scale", "Data type,Byte_order,Scale factor"
    ),
    "a manual's typography": CLEAN.replace(" ", "\N{NO-BREAK SPACE}").replace("-4", "−4").replace("-9", "–9"),
    "Modicon's table names": CLEAN.replace("discrete", "Input Status").replace("input", "Input Register"),
    "full-width characters": CLEAN.replace("holding,0,int16,,0.1", "ｈｏｌｄｉｎｇ,０,int16,,０．１"),
    "a padded name": CLEAN.replace("Fan", "Fan\0"),
}


@pytest.mark.parametrize("how", AS_SAVED)
def test_lists_as_people_save_them(tmp_path, how):
    assert read(saved(tmp_path, AS_SAVED[how])) == TAGS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings(tmp_path, encoding):
    assert read(saved(tmp_path, CLEAN, encoding)) == TAGS


def test_a_workbook_with_a_cover_sheet_and_numbers_for_references(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "tags.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "North silo")
        sheet = book.add_worksheet("Tags")
        for line, cells in enumerate([["Name", "Address", "Type", "Scale"], ["T1", 40001, "int16", 0.1], ["Fan", 4]]):
            sheet.write_row(line + 2, 1, cells)
    assert read(tmp_path / "tags.xlsx", references=True) == [Tag("T1", scale=0.1), Tag("Fan", "coil", 3, "bool")]


def test_a_columns_own_name_wins_over_another(tmp_path):
    assert read(saved(tmp_path, "tag,name,table,address,type\nTT-101,T1,holding,0,int16\n")) == [Tag("T1")]


def test_an_export_reads_back_and_holds_no_formula(tmp_path):
    tags = [*TAGS, Tag('=A1, "top"', address=9, scale=1 / 3, missing=(-32768, 32767), probe=DS18B20)]
    path = exported(tmp_path, tags)
    assert read(path) == tags
    assert "'=A1" in path.read_text(encoding="utf-8")


def test_the_longest_list_reads_back_and_a_longer_one_is_refused(tmp_path):
    tags = [Tag(f"T{number}", address=number, scale=0.0625) for number in range(MOST_TAGS + 1)]
    assert read(exported(tmp_path, tags[:-1])) == tags[:-1]
    with pytest.raises(UserError, match="20,001 tags"):
        read(exported(tmp_path, tags))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("uint64", "0xFFFFFFFFFFFFFFFF"),
        ("int64", "0x7FFFFFFFFFFFFFFF 0x8000000000000000"),
        ("float64", "0x7FF8000000000000"),
        ("float32", "NaN -999.9"),
        ("float32", "-1e39"),
    ],
)
def test_extreme_missing_values_survive_editing_and_export(tmp_path, kind, text):
    tag = parse_tag(ROW | {"type": kind, "missing": text}, False)
    assert parse_tag(row_of(tag, False), False) == tag
    assert read(exported(tmp_path, [tag])) == [tag]


@pytest.mark.parametrize("text", ["0x8000", "32768", "-32768"])
def test_a_missing_value_is_its_bits(text):
    assert parse_tag(ROW | {"missing": text}, False).missing == (-32768,)
    assert parse_tag(ROW | {"missing": text, "type": "uint16"}, False).missing == (32768,)


@pytest.mark.parametrize(
    ("reference", "table", "offset"),
    [
        ("40001", "holding", 0),
        ("400001", "holding", 0),
        ("465536", "holding", 65535),
        ("30010", "input", 9),
        ("10001", "discrete", 0),
        ("00017", "coil", 16),
        ("17", "coil", 16),
    ],
)
def test_references(reference, table, offset):
    tag = parse_tag({"name": "T1", "address": reference, "type": "bool"}, True)
    assert (tag.table, tag.address) == (table, offset)


@pytest.mark.parametrize(("text", "offset"), [("40001", 40001), ("0x64", 100), ("12.0", 12)])
def test_an_address_is_an_offset_unless_references_are_chosen(text, offset):
    assert parse_tag(ROW | {"address": text}, False).address == offset


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"address": "40000"}, "'40000' is not a reference"),
        ({"address": "20001"}, "'20001' is not a reference"),
        ({"address": "30001"}, "in the input table, not the holding one"),
        ({"address": "465537"}, "past the last register"),
        ({"address": "4001", "table": ""}, "4001 is a bit in the coil table, not int16"),
    ],
)
def test_bad_references(cells, message):
    with pytest.raises(UserError, match=message):
        parse_tag(ROW | cells, True)


@pytest.mark.parametrize(("references", "address"), [(False, "9996"), (True, "49997")])
def test_cables_follow_each_other_by_the_width_of_their_type(references, address):
    rows = cable_rows(ROW | {"address": address, "type": "float32", "scale": "0.1"}, range(3, 5), 2, references)
    assert [parse_tag(row, references) for row in rows] == [
        Tag(f"Cable {cable} layer {layer}", address=offset, type="float32", scale=0.1)
        for cable, layer, offset in [(3, 1, 9996), (3, 2, 9998), (4, 1, 10000), (4, 2, 10002)]
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (",holding,1,int16", "needs a name"),
        ("T,,1,int16", "the table is missing"),
        ("T,memory,1,int16", "'memory' is not a table"),
        ("T,holding,-1,int16", "'-1' is not an address"),
        ("T,holding,1.5,int16", "'1.5' is not an address"),
        ("T,holding,65535,float32", "past the last register"),
        ("T,holding,400001,int16", "choose that notation"),
        ("T,holding,1,", "the type is missing"),
        ("T,holding,1,int12", "'int12' is not a type"),
        ("T,holding,1,int32,ACBD", "'ACBD' is not a byte order"),
        ("T,holding,1,int16,,0", "a scale of 0"),
        ("T,holding,1,int16,,#DIV/0!", "the scale '#DIV/0!' is not a number"),
        ("T,holding,1,int16,,1,inf", "the offset 'inf' is not a number"),
        ('T,holding,1,int16,,1,"1,500"', "could be 1500 or 1.500"),
        ("T,holding,1,int16,,0.1,,,-3276.8", "before scaling"),
        ("T,holding,1,int16,,,,,65536", "not a raw int16"),
    ],
)
def test_a_bad_row_is_named_by_its_number_in_the_file(tmp_path, line, message):
    with pytest.raises(UserError, match=rf"^tags\.csv, row 8: .*{message}"):
        read(saved(tmp_path, f"North silo\n\n{CLEAN}{line}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "FAN,coil,4\n", "rows 4 and 6 are both called"),
        (CLEAN.replace("missing", "Scale"), "two columns give the scale"),
        (CLEAN.splitlines()[0], "has 0 tags"),
        ("time,T1\n2024-01-01,12\n", "is not a tag list. It needs a header row"),
        ("", "is empty"),
    ],
)
def test_a_bad_file(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(saved(tmp_path, text))


@st.composite
def any_tag(draw):
    table = draw(st.sampled_from(list(FUNCTIONS)))
    kind = draw(st.sampled_from(list(TYPES))) if FUNCTIONS[table] > 2 else "bool"
    numbers = st.integers(-(10**9), 10**9).map(lambda whole: whole / 10**4)
    return Tag(
        name=draw(st.from_regex(r'[A-Z=+@é温-][a-z0-9,."]{0,8}[a-z]', fullmatch=True)),
        table=table,
        address=draw(st.integers(0, 65532)),
        type=kind,
        order=draw(st.sampled_from(ORDERS)),
        scale=draw(numbers.filter(bool)),
        offset=draw(numbers),
        missing=tuple(draw(st.lists(st.integers(0, 32767), max_size=3))),
    )


@given(tag=any_tag(), references=st.booleans())
def test_any_tag_survives_the_table_and_the_file(tmp_path_factory, tag, references):
    assert parse_tag(row_of(tag, references), references) == tag
    assert read(exported(tmp_path_factory.getbasetemp(), [tag])) == [tag]


@given(st.sampled_from(list(TYPES)), st.sampled_from(COLUMNS), st.text() | st.text("0123456789xe-., "), st.booleans())
def test_any_cell_gives_a_tag_or_a_message(kind, column, text, references):
    with suppress(UserError):
        tag = parse_tag(ROW | {"address": "40001", "type": kind} | {column: text}, references)
        assert 0 <= tag.address <= 65536 - tag.width


def test_bars_between_missing_values_are_not_taken_for_the_separator(tmp_path):
    rows = "".join(f"T{n},holding,{n},int16,,0.1,,,0x8000|0x7FFF\n" for n in range(20))
    (tmp_path / "tags.csv").write_text("name,table,address,type,order,scale,offset,unit,missing\n" + rows)
    tags = parse_tags(read_rows(tmp_path / "tags.csv", Job()), False, "tags.csv")
    assert [tag.missing for tag in tags.values()] == [(-32768, 32767)] * 20
