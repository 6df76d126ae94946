"""An attack of your own: say how a word may be disguised, and inure searches for the worst.

cd examples && inure audit MODEL DATA --attack own_attack:drop_vowels --out run
"""

from random import Random


def drop_vowels(word: str, rng: Random) -> list[str]:
    """prize -> prz, pr*z* and one of pr*ze and priz*."""
    vowels = [at for at, letter in enumerate(word) if at and letter.lower() in "aeiou"]
    if not vowels:
        return []

    def written(places: list[int], mark: str) -> str:
        return "".join(mark if at in places else letter for at, letter in enumerate(word))

    return [written(vowels, ""), written(vowels, "*"), written([rng.choice(vowels)], "*")]
