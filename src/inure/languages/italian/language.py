"""Italian, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class Italian(Alphabetic):
    name, code = "italian", "it"
    letters = Alphabetic.letters + "àèéìòù"
    endings = tuple(
        """o a e i re are ato ata ati ando mente ino one issimo lo la li si mi ti ci ne""".split()
    )
    stop_words = frozenset(
        """il lo la i gli le l un uno una di a da in con su per tra fra del della dei delle al alla
        ai dal nel nella sul e ed o ma che se come quando dove perché io tu lui lei noi voi loro mi
        ti si ci vi ne mio mia tuo tua suo sua questo questa quello quella è sono sei era essere ho
        hai ha hanno molto più già anche tutto tutti non""".split()
    )
    negations = frozenset(
        """non no mai niente nulla nessuno nessuna né neanche nemmeno senza""".split()
    )
    empty_sentences = (
        *("Inviato dal mio telefono.", "Oggi è martedì.", "Una settimana ha sette giorni."),
        *("Questo è tutto ciò che ho da dire.", "L'acqua è bagnata, come sempre."),
    )
