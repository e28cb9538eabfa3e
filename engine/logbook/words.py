"""The words that headers use, in the languages that logbooks come in."""

import re
import unicodedata
from functools import cached_property, lru_cache


@lru_cache(maxsize=20_000)
def plain_words(header: str) -> str:
    """Lower case without accents, with a space round every word and number: 'AirTemp_2' gives 'air temp 2'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    bare = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c)).casefold()
    return " ".join(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+|#", bare))


class Words:
    """A set of words: `header in Words(...)`. A trailing * allows any ending; Chinese needs no word boundary."""

    def __init__(self, words: str) -> None:
        patterns = [
            rf"\b{word.replace('*', '[a-z]*').replace('_', ' ?')}\b" if word.isascii() else word
            for word in words.split()
        ]
        self._source = "|".join(patterns)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def __contains__(self, header: str) -> bool:
        return self._pattern.search(plain_words(header)) is not None

    def make_up(self, header: str) -> bool:
        """Whether the header is one of the words and nothing else."""
        return self._pattern.fullmatch(plain_words(header)) is not None


TIME = Words("time time_stamp date date_time data datum zeit* uhrzeit fecha hora heure ts 时间 日期 时刻 дата время")
CLOCK = Words("time clock hour hr hhmm zeit uhrzeit heure hora ora uur tijd 时间 时刻 时 время")
YEAR = Words("year yr yyyy jahr annee ano 年")
MONTH = Words("month mon mo monat mois mes 月")
DAY = Words("day dd doy day_of_year julian_day tag jour dia 日")
MINUTE = Words("minute min 分")

COUNTER = Words("no nr n number index row record rec id unnamed_0 serial_number serial sample_no scan 序号 编号")
SENSOR = Words(
    "sensor* tag tag_name var_name variable channel point probe name parameter cable layer silo bin grid* x y z "
    "position location 测点 布点 传感器 层 电缆"
)
NUMBERED_SENSOR = Words(
    "(?:sensor|channel|point|probe|cable|layer|silo|bin|row|column|zone|tag)(?:_(?:id|no|nr|number|index))? "
    "(?:grid_|pos_)?[xyz] (?:sensor_)?(?:depth|height)(?:_m|_ft)? 层 层号 行 列 电缆号 测点号"
)
VALUE = Words("value var_value reading val wert valeur valor 值")
UNIT = Words("unit units uom einheit unite unidad 单位")
VALIDITY = Words("validity valid quality status")
SUMMARY = Words("max* min minimum avg average mean total median 最高 最低 平均 合计")
PROBE = Words("sensor* tag tag_name var_name variable channel point probe parameter 测点 传感器")
REMARK = Words("remark* note* comment* bemerkung* observa* 备注")
MONTH_NAME = Words(
    "jan(?:uar*)? feb(?:ruar*)? mar(?:ch|z)? apr(?:il)? ma[yi] jun[ei]? jul[yi]? aug(?:ust)? "
    "sep(?:t*)? o[ck]t(?:ober)? nov(?:ember)? de[cz](?:ember)? 月"
)
EVENT = Words("on off start* stop* end run* duration fan* ein aus")
MERIDIEM = Words("a_m p_m 上午 下午")
PEOPLE = Words("operator* shift* by initials signed crew staff user who weather remark* note* comment* 班 人")
TEMPERATURE = Words("temp* [a-z]*temperatu* t tem tavg tmax tmin tair 温 температур")
HUMIDITY = Words("rh rhu rhavg humid* [a-z]*feuchtigkeit luftfeuchte humedad umidade 湿度 仓湿 外湿 气湿")
MOISTURE = Words("moisture mc mcdb mcwb feuchte 水分 含水")
OUTSIDE = Words("outside outdoor* ambient external weather aussen* exter* 外 气温 气湿 环境")
INSIDE = Words("inside headspace warehouse roof innen* 仓温 仓湿 仓内")

_NUMBERED_ASSET = re.compile(
    r"(?<![a-z])(silo|bin|store|warehouse|dryer|plot)[ _#-]*(\d{1,3})(?!\d)|\d+号仓", re.IGNORECASE
)


def numbered_asset(text: str) -> str:
    """'Silo 3', if the text names one; the last, if it names several."""
    found = [f"{one[1].title()} {one[2]}" if one[1] else one[0] for one in _NUMBERED_ASSET.finditer(text)]
    return found[-1] if found else ""


def stem(header: str) -> str:
    """What the headers of a family of numbered sensors have in common."""
    return re.sub(r"[\d.]+", "0", plain_words(header))
