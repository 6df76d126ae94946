"""German, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class German(Alphabetic):
    name, code = "german", "de"
    letters = Alphabetic.letters + "äöüß"
    endings = tuple("e en n s er es em st t te ten ung ungen in innen lich isch ern".split())
    capitalises_nouns = True
    stop_words = frozenset(
        """der die das den dem des ein eine einen einem einer eines und oder aber denn dass wenn als
        wie weil ob ich du er sie es wir ihr mich dich sich uns euch mir dir ihm ihn ihnen mein
        meine dein deine sein seine ihre unser dieser diese dieses in im an am auf aus bei mit nach
        von vom zu zum zur für über unter um vor durch ist sind bin bist war waren hat haben habe
        wird werden kann so auch nur noch schon sehr da hier was wer alle allen viel nicht kein
        keine""".split()
    )
    negations = frozenset(
        """nicht nein kein keine keinen keiner keinem nie niemals nichts niemand ohne weder
        kaum""".split()
    )
    empty_sentences = (
        *("Von meinem Telefon gesendet.", "Heute ist Dienstag.", "Eine Woche hat sieben Tage."),
        *("Das ist alles, was ich zu sagen habe.", "Wasser ist nass, wie immer."),
    )
