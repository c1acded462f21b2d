"""CSV as people save it: the clean file's frame, or a message that names the cause."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from mass_like import MassLikeError, MassLikeWarning, read_data

pytestmark = pytest.mark.filterwarnings("error::mass_like.MassLikeWarning")

CLEAN = "group,x,n\nNone,1.5,1200\né,NA,2\nnull,-1234.25,3\n"
EXPECTED = pd.DataFrame(
    {"group": ["None", "é", "null"], "x": [1.5, np.nan, -1234.25], "n": [1200, 2, 3]}
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text, **options):
    return read_data(BytesIO(text.encode(options.get("encoding", "utf-8"))), **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        *(CLEAN.replace(",", sep) for sep in [";", "\t", "|", " ", "   ", ", ", " , "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\n\n", "\n  \n", "\n,,\n", ",\n"]),
        "\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + GERMAN,
        GERMAN,
        GERMAN.replace("1234", "1.234").replace("1200", "1.200"),
        GERMAN.replace("1234", "1\u00a0234"),
        CLEAN.replace("-1234.25", '"-1,234.25"').replace("1200", '"1,200"'),
        CLEAN.replace("-", "\u2212").replace("1200", "１２００"),
        CLEAN.replace("NA", ""),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace(",", ", ").replace("n\n", "n,\n"),
        GERMAN.replace(";", " "),
        CLEAN.replace("x,n", "x,n,"),
        CLEAN.replace("\n", ",\n").replace("n,\n", "n\n"),
        '"group", "x", "n"\n"None", 1.5, 1200\n"é", NA, 2\n"null", -1234.25, 3\n',
    ],
)
def test_spellings_of_one_table(text):
    pd.testing.assert_frame_equal(read(text), EXPECTED)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("A title\n\n" + CLEAN, {"skip": 1}),
        ('An "open quote\n' + CLEAN, {"skip": 1}),
        (CLEAN, {"encoding": "cp1252"}),
        (CLEAN, {"encoding": "utf-16"}),
        (CLEAN.replace("NA", "?"), {"na": "?"}),
        (CLEAN.replace("NA", "-999"), {"na": [-999, "?"]}),
        (CLEAN.replace(",", ":"), {"sep": ":"}),
        (CLEAN.replace(",", "\t"), {"sep": r"\t"}),
        (CLEAN.replace("1.5", '"1,5"').replace("-1234.25", '"-1234,25"'), {"decimal": ","}),
    ],
)
def test_options(text, options):
    pd.testing.assert_frame_equal(read(text, **options), EXPECTED)


@pytest.mark.parametrize(
    "text",
    [
        '"","g","x"\n"r1","a",1\n"r2","b",2\n',  # write.csv
        '"g" "x"\n"r1" "a" 1\n"r2" "b" 2\n',  # write.table
        "g\tx\nr1\ta\t1\nr2\tb\t2\n",
        "Unnamed: 0,g,x\nr1,a,1\nr2,b,2\n",
    ],
)
def test_an_unnamed_first_column_is_the_row_labels(text):
    expected = pd.DataFrame({"g": ["a", "b"], "x": [1, 2]}, index=["r1", "r2"])
    pd.testing.assert_frame_equal(read(text), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of data"),
        ("a,b\n", "no rows of data"),
        ("A title\n\n" + CLEAN, "skip=1"),
        ("A title,,\nMade,today,\n" + CLEAN, "skip=2"),
        ("A title\ng,x\na,1\nb,2\n", "skip=1"),
        ("Measures of some flowers\n" + GERMAN, "skip=1"),
        (CLEAN.replace(",", " ") + "b 1\n", "line 5 .* 2 fields"),
        ("x,x\n1,2\n", "repeats 'x'"),
        (CLEAN + "b,1\n", "line 5 .* 2 fields where the header has 3"),
        (CLEAN + "b,1,5,2\n", "line 5 .* 4 fields"),
        ('x,g\n1,a\n2,"b\n3,c\n4,d\n', "quote on line 3"),
        ('g,x\na,1\n"b,2\nc,3\n"d,4\ne,5\n', "quote on line 3"),
        ("5.1,3.5,a\n4.9,3.0,a\n", "header=False"),
        ("5.1,3.5,4\n4.9,3.0,1\n", "header=False"),
        (CLEAN + "Total,7,7\n", "labelled as a total"),
        ("a\0b\n1\0\n", "not text"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(MassLikeError, match=message):
        read(text)


@pytest.mark.parametrize(
    "option", [{"sep": ";;"}, {"decimal": "x"}, {"skip": -1}, {"encoding": "x"}]
)
def test_bad_options_are_named(option):
    with pytest.raises(MassLikeError, match=next(iter(option))):
        read_data(BytesIO(CLEAN.encode()), **option)


@pytest.mark.parametrize(("encoding", "rows"), [("cp1252", 0), ("cp1252", 9000), ("utf-16", 0)])
def test_another_encoding_is_named_wherever_it_shows(encoding, rows):
    with pytest.raises(MassLikeError, match="--encoding"):
        read_data(BytesIO(("g,x\n" + "a,1\n" * rows + "é,2\n").encode(encoding)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "?", "4"], r"'\?' in row 3.*--na"),
        (["kg", "1", "2", "3"], "'kg' in row 1"),
        (['"1,234"', "5"], "'1,234'.*--decimal"),
        (['"1,5"', "5"], "'1,5'.*--decimal"),
        (["(1.5)", "$5"], "without units or brackets"),
        (["u", "v", "#N/A"], "spreadsheet error '#N/A' in row 3"),
        (["2024-01-05", "45300", "2024-01-07", "2024-01-08"], "'45300' in row 2, among dates"),
        (["01/02/2024", "03/04/2024"], "no single reading"),
    ],
)
def test_doubtful_columns_stay_text_with_a_warning(cells, message):
    with pytest.warns(MassLikeWarning, match=f"column 'x'.*{message}"):
        frame = read("g,x\n" + "".join(f"a,{cell}\n" for cell in cells))
    assert frame.x.tolist() == [cell.strip('"') for cell in cells]


@pytest.mark.parametrize("label", ["Total", "grand total:", ""])
def test_a_row_of_totals_is_left_out(label):
    with pytest.warns(MassLikeWarning, match="totals"):
        frame = read(f"g,x,y\n0,1.5,1\n1,2,1\n{label},3.5,2\n")
    assert frame.to_dict("list") == {"g": [0, 1], "x": [1.5, 2], "y": [1, 1]}


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_dates(form):
    days = pd.to_datetime(["2024-01-31", "2023-02-03"])
    assert read("x,d\n" + "".join(f"1,{day:{form}}\n" for day in days)).d.tolist() == list(days)


def test_logicals():
    frame = read("a,b,c,sex\nTRUE,true,T,F\nNA,False,F,F\n")
    assert frame.dtypes.astype(str).tolist()[:3] == ["boolean", "bool", "bool"]
    assert frame.iloc[0].tolist() == [True, True, True, "F"]


def test_a_row_of_na_is_kept():
    assert read("x,y\n1,2\nNA,NA\n,\n3,4\n").x.isna().tolist() == [False, True, False]


def test_na_can_be_a_label():
    assert read("region,x\nNA,1\nEU,\n", na=[]).region.tolist() == ["NA", "EU"]


def test_headers():
    assert read("\ufeff1,a\n \n2,a\n", header=False).to_dict("list") == {
        "V1": [1, 2],
        "V2": ["a"] * 2,
    }
    assert read("2,1,3\n4,5,6\n", header=True).columns.tolist() == ["2", "1", "3"]
    assert read("0,1,2\n4,5,6\n").columns.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_random_frames_come_back_to_the_bit(sep, decimal):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500),
            "id": rng.integers(2**62, size=500),
            "text": rng.choice(["a b", "c,d;e", 'say "f"', "g\nh", "日本"], 500),
        }
    )
    text = frame.to_csv(index=False, sep=sep, decimal=decimal)
    pd.testing.assert_frame_equal(read(text), frame, check_exact=True)


def test_a_wide_file():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 8000))).add_prefix("gene")
    pd.testing.assert_frame_equal(read(frame.to_csv()), frame, check_exact=True)
