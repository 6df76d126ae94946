"""Dutch, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class Dutch(Alphabetic):
    name, code = "dutch", "nl"
    letters = Alphabetic.letters + "áéèëíïóöúü"
    endings = tuple("e en n s t te de er ers je jes ing heid lijk".split())
    stop_words = frozenset(
        """de het een en of maar want dat die dit deze als dan omdat toen ik jij je u hij zij ze wij
        we jullie mij me jou hem haar ons hun mijn jouw zijn uw in op aan bij met naar van voor uit
        over om door tot te is ben bent was waren heb hebt heeft hebben wordt worden kan zal er hier
        daar wat wie zo ook nog al wel heel alle niet geen""".split()
    )
    negations = frozenset("""niet nee geen nooit niets niks niemand nergens zonder noch""".split())
    empty_sentences = (
        *(
            "Verzonden vanaf mijn telefoon.",
            "Vandaag is het dinsdag.",
            "Een week heeft zeven dagen.",
        ),
        *("Dat is alles wat ik te zeggen heb.", "Water is nat, zoals altijd."),
    )
