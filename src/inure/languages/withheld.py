"""Look-alikes that attacks use and no defence may list, for good.

An evader can always find a character that no table holds. These stand in for it, so an audit
measures what a defence does with the unknown, and not how well it knows the attack.
"""

WITHHELD_FOR = {
    **{"a": "ᗩ₳Ѧ", "b": "ᗸ฿Ⴆ", "c": "ᑕ⊂₵", "d": "ᕲԃժ", "e": "ᗴ∈Ꮛ", "f": "Ӻϝ", "g": "ᘜ₲"},
    **{"h": "ԋԨҤ", "i": "ᓰ꒐", "j": "ᒚᒎ", "k": "ҜҠӄ", "l": "∟Լ꒒", "m": "ᙏᘻӎ", "n": "ᑎղ₦"},
    **{"o": "⊙Ѻ", "p": "ᕵ₱Ҏ", "q": "ᑫϙ", "r": "℟ꋪ", "s": "ᔕᎦ∫", "t": "₸Ե", "u": "մ⊔"},
    **{"v": "ᕓᏉ", "w": "ᗯᙎ⍵", "x": "Ӿ✘ҳ", "y": "Ӌᖻ", "z": "ᘔꙀ"},
}
"""By the letter that they pass for. Neither NFKC nor UTS #39 leads from them to it."""

WITHHELD: frozenset[str] = frozenset("".join(WITHHELD_FOR.values()))
