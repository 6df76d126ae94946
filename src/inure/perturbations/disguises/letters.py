"""What the disguises need to know of a language's letters and sounds."""

import string

from inure.languages.alphabetic import Alphabetic
from inure.languages.base import Language

VOWELS = "aeiouàáâãäèéêëìíîïòóôõöùúûüąęаеёиоуыэюя"

# By ISO 639-1 code: a pattern, and another way to write its sound.
_SOUNDS = {
    "en": r"""ck>k ck>kk ck>q ck>cc f>ph ph>f c(?=[aoulr])>k (?<=[^s])s$>z ss>zz ing$>in er$>a
        er$>ah ers$>az ee>ea ee>ii ea>ee oo>u oo>ew y$>ie y$>ee ight>ite qu>kw x>cks x>ks ^wh>w
        tch>ch tion>shun ou(?=gh|ld)>u (?<=[^aeiou])i(?=[^aeiou])>y u(?=[^aeiou]{2})>uh oe>ow""",
    "de": r"""ä>ae ö>oe ü>ue ü>y ß>ss ß>sz sch>sh ei>ai ei>ey eu>oi ck>kk ck>k f>ph ^v>f z>ts tz>z
        er$>a ie>ih ig$>ich (?<=[aeiou])h(?=[lmnr])> (?<=[^e])i(?!e)>y chs>x qu>kw ^st>scht d$>t""",
    "es": r"qu>k c(?=[aou])>k c(?=[ei])>s v>b b>v ll>y ^h> z>s ñ>ny ch>x ado$>ao g(?=[ei])>j i>y",
    "fr": r"qu>k c(?=[aou])>k eau>o au>o ph>f f>ph ç>ss ai>è er$>é oi>wa ch>sh en>an ou>oo i>y",
    "it": r"ch>k c(?=[aou])>k cc(?=[aou])>kk qu>kw zz>ts gn>ny gli>ly f>ph per>x i>y",
    "pt": r"qu(?=[ei])>k c(?=[aou])>k ch>x ç>ss ão>aum o$>u lh>li ss>ç f>ph i>y",
    "nl": r"ij>y ij>ei ei>ij ch>g g>ch ks>x oe>u ou>au d$>t ^z>s ^v>f k>c",
    "pl": r"ó>u u>oo rz>ż ż>rz ch>h w>v ą>om ę>en sz>sh cz>ch ku>q ks>x j>y ł>l",
    "ru": r"о>а е>и и>ы тся>цца ться>ца ч>тш щ>сч в$>фф д$>т я>йа ю>йу ё>йо ж>жж г$>к",
}
# Rules that may be combined, and still give the word when it is read aloud.
_BY_EAR = _SOUNDS | {
    "en": r"""ck>k ck$>q ck$>cc (?<!c)c(?=[aoulr]|$)>k cc(?=[aou])>k (?<=[^sc])c(?=[eiy])>s qu>kw
        x$>cks ^f>ph ph>f tch>ch (?<=i)tch>sh g(?=e$|ent|es$)>j mb$>m ^kn>n ^wr>r ^wh(?!o)>w
        ^wh(?=or)>h (?<=[^su])s$>z ss$>zz (?<=[aeiou])s(?=[aeiou])>z (?<=\w\w)([bdfglmnprst])\1>\1
        all(?=s?$|ed|ing)>awl al(?=k)>aw a([^aeiour])e$>ay\1 ai>ay ee>ea ea(?=[^dr])>ee
        (?<=[^s])ew>oo (?<=[^aeiou])i(?=[^aeiou])>y ight>ite (?<=\w\w[^aeiou])y$>ie
        (?<=\w\w[^aeiou])y$>ee (?<=^[^aeiou])o(?=[^aeiouwyv][aeiou])>oh o(?=ney|ve$|ther|nth)>u
        oo>u oe(?=s?$)>ow ore$>oar ou(?=n[dt]|t)>ow ould>ud (?<=[^aeiou])u(?=[^aeiour]{2})>uh
        (?<=[^aeiou])u(?=[^aeiou][ie])>oo (?<!o)ur(?=[^aeiou])>er (?<=\w{3})ing$>in tion>shun
        (?<=\w{3})er(?=s?$)>a (?<=\w{3})er$>ah (?<=\w{3})or$>er (?<=\w{3})o(?=[nt]s?$)>u
        (?<=\w{3})id$>ed (?<=[^aeioul])le$>ul ous$>us""",
}


def letters_of(language: Language) -> str:
    """Those that a slip of the finger could put into a word."""
    return language.letters if isinstance(language, Alphabetic) else string.ascii_lowercase


def sounds_of(language: Language, by_ear: bool = False) -> list[list[str]]:
    table = _BY_EAR if by_ear else _SOUNDS
    return [rule.split(">") for rule in table.get(language.code, "").split()]
