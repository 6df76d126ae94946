"""`best-filler`'s passages in HTML that is not shown, so that the reader sees only the text.

inure's own. It counts where the text is shown as HTML. A plain part of a message becomes HTML.
"""

import html
from contextlib import suppress

from inure.attacks.base import Search, Target
from inure.attacks.recipes.best_filler import BestFiller
from inure.text.spans import Edit

_WORDS_FOR_TAGS = 16


class HiddenFiller(BestFiller):
    def sizes(self, target: Target) -> list[int]:
        """Each tag has a space in it, and so costs a word of the budget."""
        return [max(size - _WORDS_FOR_TAGS, size // 2, 1) for size in super().sizes(target)]

    def search(self, target: Target) -> Search:
        search = super().search(target)
        with suppress(StopIteration):
            request = next(search)
            while True:
                hidden = [tuple(map(_hidden, edits)) for edits in request.candidates]
                request = search.send((yield request._replace(candidates=hidden)))


def _hidden(edit: Edit) -> Edit:
    if edit.kind != "padding":
        return edit
    filler = html.escape(edit.replacement.strip(), quote=False)
    hidden = f'<span style="display:none">{filler}</span>'
    return edit._replace(replacement=hidden, kind="hidden-filler")


ATTACK = HiddenFiller
