"""Portuguese, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class Portuguese(Alphabetic):
    name, code = "portuguese", "pt"
    letters = Alphabetic.letters + "áàâãçéêíóôõúü"
    endings = tuple("o a r e s es os as m ar er ir ado ada ando amos mente inho inha".split())
    stop_words = frozenset(
        """o a os as um uma uns umas de do da dos das em no na nos nas ao à por pelo pela para com
        sem sobre e ou mas que se como quando onde porque eu tu você ele ela nós eles elas me te lhe
        meu minha seu sua este esta esse essa isso isto é são sou era foi ser está estão tem têm há
        muito mais já também tudo todos não nem""".split()
    )
    negations = frozenset("""não nem nunca jamais nada ninguém nenhum nenhuma sem""".split())
    empty_sentences = (
        *("Enviado do meu telefone.", "Hoje é terça-feira.", "Uma semana tem sete dias."),
        *("Isso é tudo o que tenho a dizer.", "A água é molhada, como sempre."),
    )
