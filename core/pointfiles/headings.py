"""What a column's heading says that it holds."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

# In the order in which they win: 'Sağa (Y)' is east, and 'Point code' is a code.
_WORDS = {
    "other": "sigma σ sd std stdev dev rms error err residual delta δ d diff accuracy precision "
    "velocity geoid undulation antenna instrument rod ant 误差 残差 精度 异常 天线 仪器",
    "longitude": "longitude lon long lng boylam 经度",
    "latitude": "latitude lat enlem 纬度",
    "east": "east easting eastings saga dogu rechtswert rechts ostwert 东坐标 东向 横坐标",
    "north": "north northing northings yukari kuzey hochwert hoch nordwert 北坐标 北向 纵坐标",
    "height": "height elevation elev altitude alt level kot yukseklik hohe hoehe 高",
    "code": "code description desc kod aciklama 编码 代码 描述",
    "name": "name adi ad 点名 名称 点号",
    "number": "point pt pnt id station nokta punkt punktnummer number no nr 编号 序号",
}
_LETTERS = {
    "e": "east",
    "n": "north",
    "东": "east",  # only by itself: 广东 and 北京 are places
    "北": "north",
    "x": "x",
    "y": "y",
    "l": "longitude",
    "b": "latitude",
    "z": "height",
    "h": "height",
    "p": "number",
}
_SIDES = {
    "source": "source src old from pixel eski kaynak 原 源 旧",
    "target": "target tgt dst dest destination new to map yeni hedef 新 目标",
}
_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[σΣδΔ]|[一-鿿]+")


@dataclass(frozen=True)
class Meaning:
    kind: str  # a key of _WORDS, x, y, or empty
    side: str  # source, target, or empty
    spelled_out: bool  # by a word, where a letter might mean something else


def meaning_of(heading: str) -> Meaning:
    letters = unicodedata.normalize("NFKD", heading[:100].replace("ı", "i"))
    text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    # Two ways, so that both mapX and eAST are understood.
    tokens = {token.lower() for token in _TOKEN.findall(text)}
    words = set(re.findall("[a-z]+", text.lower()))

    def first_of(table: dict[str, str]) -> str:
        for key, known in table.items():
            if any(w in tokens or w in words or (w >= "一" and w in text) for w in known.split()):
                return key
        return ""

    side = first_of(_SIDES)
    if kind := first_of(_WORDS):
        # POINT_X, and the German 'X alt', are coordinates.
        overruled_by = {"name": "xyz", "number": "xyz", "height": "xy"}.get(kind, "")
        if not tokens.intersection(overruled_by):
            return Meaning(kind, side, True)
    kind = next((kind for letter, kind in _LETTERS.items() if letter in tokens), "")
    return Meaning(kind, side, False)
