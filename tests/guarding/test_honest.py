import re
import unicodedata
from random import Random

from inure.guarding.honest import honest_texts
from inure.guarding.honest.styled import styled_texts


def test_every_kind_has_distinct_whole_texts():
    for kind, texts in honest_texts().items():
        assert len(set(texts)) >= max(25, 0.98 * len(texts)), kind
        assert all(text.strip() and "%%" not in text.splitlines() for text in texts), kind


def test_a_second_load_gives_the_same_texts():
    assert honest_texts.__wrapped__() == honest_texts()


def test_addresses_are_in_reserved_domains():
    text = "\n".join(text for texts in honest_texts().values() for text in texts)
    hosts = re.findall(r"(?:https?://|www\.|\w@)([a-z][\w-]*(?:\.[a-z][\w-]*)+)", text)
    assert len(hosts) > 50
    assert [host for host in hosts if not re.search(r"\bexample(\.(com|org|net))?$", host)] == []


def test_styles_change_the_letters_and_keep_the_words():
    texts = styled_texts(["Good luck today"], Random(0), per_style=1)
    assert {"𝐆𝐨𝐨𝐝 𝐥𝐮𝐜𝐤 today", "ɢᴏᴏᴅ ʟᴜᴄᴋ today", "G o o d   l u c k today"} <= set(texts)
    assert [unicodedata.normalize("NFKC", text) for text in texts].count("Good luck today") == 7
