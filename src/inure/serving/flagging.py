"""Which of a model's labels make a text flagged. Where nothing says so, it is not guessed."""

import re

from inure.runtime.answer_form import key_of
from inure.runtime.defended import Defended
from inure.runtime.victim import Victim
from inure.serving.shapes import Refusal

_HARMLESS = re.compile(
    "ham|benign|safe|ok|clean|normal|none"
    # Not every negation is harmless: not_safe, non_compliant.
    "|(not?|non)_(spam|toxic|hate|hateful|offensive|abuse|abusive|harmful|fraud|scam|phishing"
    "|injection|jailbreak|nsfw|flagged)|nontoxic"
)


def flagging_labels(victim: Victim, evade: str | None) -> list[str]:
    if evade is not None:
        return [evade]
    classes, decision = list(victim.classes), victim.decision
    suspect = [label for label in classes if not _HARMLESS.fullmatch(key_of(label))]
    if decision.multi_label:
        return suspect
    guarded = victim.guard_checks()[0] if isinstance(victim, Defended) else ()
    watched = [classes[at] for at in sorted(guarded or decision.thresholds)]
    if watched and set(watched) <= set(suspect):
        return watched
    # A model that gives only labels may not have given its other ones yet.
    if len(suspect) < len(classes) and (suspect or victim.gives_labels_only):
        return suspect
    raise Refusal(404, "Nothing says which label to flag. Start the server with --evade LABEL.")
