"""Polish, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class Polish(Alphabetic):
    name, code = "polish", "pl"
    letters = Alphabetic.letters + "ąćęłńóśźż"
    endings = tuple(
        """a y ć e i o u ą ę em om ów ie ami ach ego emu ej ych ymi ym cie my sz ł ła li""".split()
    )
    stop_words = frozenset(
        """i a o u w z we ze na do od po za przez przy dla bez pod nad oraz lub albo ale że czy jak
        gdy kiedy gdzie bo ja ty on ona ono my wy oni one mnie mi cię ci go mu jej ich im nas was
        się mój moja twój twoja jego ten ta to te tego tej tym który która które co kto jest są
        jestem jesteś był była było być ma mam tak tu tam już też tylko bardzo nie""".split()
    )
    negations = frozenset("""nie nigdy nic nikt nigdzie żaden żadna żadne ani bez""".split())
    empty_sentences = (
        *("Wysłane z mojego telefonu.", "Dziś jest wtorek.", "Tydzień ma siedem dni."),
        *("To wszystko, co mam do powiedzenia.", "Woda jest mokra, jak zawsze."),
    )
