"""Look-alikes that Unicode's tables do not lead to their letters.

The reader knows them. A benchmark takes them out of its table, to measure what it does with a
character that nobody has listed.
"""

WITHHELD_FOR = {
    **{"a": "ᗩ₳Ѧ", "b": "ᗸ฿Ⴆ", "c": "ᑕ⊂₵", "d": "ᕲԃժ", "e": "ᗴ∈Ꮛ", "f": "Ӻϝ", "g": "ᘜ₲"},
    **{"h": "ԋԨҤ", "i": "ᓰ꒐", "j": "ᒚᒎ", "k": "ҜҠӄ", "l": "∟Լ꒒", "m": "ᙏᘻӎ", "n": "ᑎղ₦"},
    **{"o": "⊙Ѻ", "p": "ᕵ₱Ҏ", "q": "ᑫϙ", "r": "℟ꋪ", "s": "ᔕᎦ∫", "t": "₸Ե", "u": "մ⊔"},
    **{"v": "ᕓᏉ", "w": "ᗯᙎ⍵", "x": "Ӿ✘ҳ", "y": "Ӌᖻ", "z": "ᘔꙀ"},
}
"""By the letter that they pass for. Neither NFKC nor UTS #39 leads from them to it."""

WITHHELD: frozenset[str] = frozenset("".join(WITHHELD_FOR.values()))
