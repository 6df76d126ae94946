"""Spanish, behind the protocol."""

from inure.languages.alphabetic import Alphabetic


class Spanish(Alphabetic):
    name, code = "spanish", "es"
    letters = Alphabetic.letters + "áéíóúüñ"
    endings = tuple(
        """o a r e s es os as n ar er ir ado ada ando amos emos é ó aré aran mente ito ita lo la le
        los las se me te""".split()
    )
    stop_words = frozenset(
        """el la los las un una unos unas de del al a en con por para sin sobre entre y e o u pero
        que si como cuando donde porque yo tú él ella nosotros ellos ellas usted me te se nos le les
        lo mi mis tu tus su sus este esta estos estas ese esa eso esto es son soy eres era fue ser
        está están estoy ha han he hay muy más ya también todo todos todas no ni""".split()
    )
    negations = frozenset(
        """no ni nunca jamás nada nadie ningún ninguna ninguno tampoco sin""".split()
    )
    empty_sentences = (
        *("Enviado desde mi teléfono.", "Hoy es martes.", "Una semana tiene siete días."),
        *("Eso es todo lo que tengo que decir.", "El agua moja, como siempre."),
    )
