"""HTML as a browser shows it. `html.parser` is not used, as broken tags cost it quadratic time."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from inure.reading.display.layer import Layer
from inure.reading.display.styles import Look, look_of, rules_of
from inure.text.spans import Edit

# No branch fails after a long scan, so no stretch is scanned twice.
_TOKEN = re.compile(
    r"""<(?: !--(?P<comment>.*?)(?:-->|\Z)
    | (?P<raw>script|style|title)\b[^<>]*+>(?P<content>.*?)(?:</(?P=raw)\s*+>|\Z)
    | (?P<slash>/?)(?P<name>!?[a-z][\w:-]*+)
      (?P<attributes>(?:[\s/](?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)?)(?P<end>>?) )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_PROSE = re.compile(r"[^\W\d] [^\W\d]++ [^\W\d]")
_MOST_EDITS_OF_SALT = 50
_VOID = {*"!doctype area base br col embed hr img input link meta source track wbr".split()}
_EMPHASIS = {*"b big del em font i ins mark s small span strike strong tt u wbr".split()}
_INLINE = _EMPHASIS | {*"a abbr bdi bdo cite code kbd label nobr q samp sub sup time var".split()}
_KNOWN = {
    *_VOID,
    *_INLINE,
    *"address article aside blockquote body button caption center dd details div dl dt".split(),
    *"figcaption figure footer form h1 h2 h3 h4 h5 h6 head header html iframe li main nav".split(),
    *"noscript ol option p pre section select summary svg table tbody td textarea tfoot".split(),
    *"th thead tr ul".split(),
}
_LAYOUT = {
    *"align bgcolor border cellpadding cellspacing charset class color colspan dir face".split(),
    *"height hidden id lang rel role rowspan size style target type valign width xmlns".split(),
}


class _Element(NamedTuple):
    name: str
    look: Look
    first_edit: int
    may_disguise: bool


def without_tags(text: str) -> Layer:
    layer, tokens = Layer(), list(_tokens(text))
    sheets = (token["content"] for token in tokens if (token["raw"] or "").lower() == "style")
    rules = rules_of(" ".join(sheets))
    stack, open_names = [_Element("", Look(), 0, False)], Counter[str]()
    unseen: list[Edit] = []

    def read_text(start: int, end: int) -> None:
        """Hidden text is gathered until some is shown again, since tags may split its words."""
        if start < end and stack[-1].look.is_hidden:
            removal = layer.replace(start, end, "", "markup")
            unseen.append(removal._replace(replacement=text[start:end]))
        elif start < end and unseen:
            flush()

    def flush() -> None:
        layer.hide(unseen[0].start, unseen[-1].end, "".join(edit.replacement for edit in unseen))
        unseen.clear()

    at = 0
    for token in tokens:
        read_text(at, token.start())
        start, at = token.span()
        if token["name"] is None:
            layer.remove_markup((start, at))
            layer.hide(start, at, token["comment"] or token["content"] or "")
            continue
        name, attributes = token["name"].lower(), _attributes(token["attributes"])
        parent = stack[-1].look
        look = parent if token["slash"] else look_of(dict(attributes[::-1]), parent, rules)
        gap = " " * (name in _KNOWN and name not in _INLINE)
        edit = layer.replace(start, at, "" if look.is_gone else gap, "markup")
        if unseen:
            unseen.append(edit._replace(replacement=gap))
        says = _said_by(name, attributes)
        layer.hide(start, at, says)
        may_disguise = look.is_hidden or (name in _EMPHASIS and not says)
        if name in _VOID:
            layer.partners += [[edit]] * may_disguise
        elif not token["slash"]:
            stack.append(_Element(name, look, len(layer.edits) - 1, may_disguise))
            open_names[name] += 1
        elif open_names[name]:
            while (element := stack.pop()).name != name:
                open_names[element.name] -= 1
            open_names[name] -= 1
            if element.may_disguise and not stack[-1].look.is_hidden:
                layer.partners += _partners(element, layer.edits)
    read_text(at, len(text))
    if unseen:
        flush()
    return layer


def _partners(element: _Element, edits: list[Edit]) -> list[list[Edit]]:
    """The tags of an element that has just closed, and its text too if that is hidden."""
    first = element.first_edit
    is_salt = element.look.is_hidden and len(edits) - first <= _MOST_EDITS_OF_SALT
    group = edits[first:] if is_salt else [edits[first], edits[-1]]
    is_whole = is_salt or not element.look.is_hidden
    return [group] if is_whole and not any(edit.replacement for edit in group) else []


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """Outside HTML, `<word>` is shown as it stands. Inside a word it counts as a tag anyway."""
    tokens = [token for token in _TOKEN.finditer(text) if token["end"] != ""]
    is_html = any((token["name"] or "").lower() in _KNOWN for token in tokens)
    for token in tokens:
        start, end = token.span()
        is_in_a_word = text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()
        if is_html or is_in_a_word or token["name"] is None:
            yield token


def _attributes(source: str) -> list[tuple[str, str]]:
    return [(name.lower(), "".join(value)) for name, *value in _ATTRIBUTE.findall(source)]


def _said_by(name: str, attributes: list[tuple[str, str]]) -> str:
    """The words of a tag, without those that only lay out the page."""
    words = [
        value or key
        for key, value in attributes
        if key not in _LAYOUT or (":" not in value and _PROSE.search(value))
    ]
    return " ".join(words if name in _KNOWN else [name, *words])
