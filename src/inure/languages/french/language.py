"""French, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class French(Alphabetic):
    name, code = "french", "fr"
    letters = Alphabetic.letters + "àâæçéèêëîïôœùûüÿ"
    endings = tuple("e s r es er ent ez ons é ée és ées ai ait aient esse esses ant ment".split())
    stop_words = frozenset(
        """le la les l un une des de du d au aux à en dans par pour sur avec sans chez et ou mais
        donc que qu qui si comme quand où je j tu il elle on nous vous ils elles me m te t se s lui
        leur leurs y moi toi eux mon ma mes ton ta tes son sa ses notre votre ce c cet cette ces ça
        est sont suis es était être a ai as ont avoir très plus aussi tout tous toutes ne n
        pas""".split()
    )
    negations = frozenset(
        """ne n pas non jamais rien personne aucun aucune ni sans guère""".split()
    )
    empty_sentences = (
        *("Envoyé de mon téléphone.", "Nous sommes mardi.", "Une semaine compte sept jours."),
        *("Voilà tout ce que j'ai à dire.", "L'eau mouille, comme toujours."),
    )
