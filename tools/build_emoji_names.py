"""Write the short Chinese names of emoji into the package, from the Unicode CLDR's annotations."""

import argparse
import json
from pathlib import Path
from xml.etree import ElementTree

import regex

from inure.reading.chinese.channel import EMOJI_FILE

EMOJI, SHORT_NAME = regex.compile(r"\p{Extended_Pictographic}"), regex.compile(r"\p{Han}{1,2}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, help="CLDR's common/annotations/zh.xml")
    names = {
        entry.attrib["cp"]: " ".join(short)
        for entry in ElementTree.parse(parser.parse_args().annotations).iter("annotation")
        if EMOJI.fullmatch(entry.attrib["cp"]) and "type" not in entry.attrib
        if (short := list(filter(SHORT_NAME.fullmatch, (entry.text or "").split(" | "))))
    }
    EMOJI_FILE.write_text(json.dumps(names, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
