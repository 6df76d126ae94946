"""Russian, behind the protocol."""

from inure.languages.alphabetic import Alphabetic

_BY_SHAPE = "aа bв bь cс eе hн kк mм nп oо pр rг tт uи xх yу wш 0о 3з 4ч 6б 8в 9я @а"
_BY_SOUND = "bб cц dд fф gг hх iи jй lл nн pп rр sс uу vв yы zз 3е 4а 1и $с"


class Russian(Alphabetic):
    name, code = "russian", "ru"
    script, letters = "Cyrillic", "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"
    one_letter_words = "авикосуя"
    endings = tuple(
        """а ь ть ы и е у о я ю ой ом ов ам ами ах ый ая ое ые ого ому ых ым ся сь л ла ли ешь ет ем
        ют""".split()
    )
    beginnings = tuple("не за вы по пере при от до на раз".split())
    sounds = "е>ё }{>х ><>х bl>ы ьi>ы"
    vowels = "аеёиоуыэюя"
    stop_words = frozenset(
        """и а но или что чтобы если как когда где потому в во на с со к у о об от до из за по для
        при про над под без я ты он она оно мы вы они меня мне тебя тебе его ему её ей нас нам вас
        вам их им себя мой моя твой наш ваш свой этот эта это эти тот то кто который был была было
        были быть есть будет же ли бы вот так там тут уже ещё еще тоже только очень все всё не ни
        нет""".split()
    )
    negations = frozenset(
        """не ни нет никогда ничего ничто никто нигде никакой без нельзя""".split()
    )
    empty_sentences = (
        *("Отправлено с моего телефона.", "Сегодня вторник.", "В неделе семь дней."),
        *("Это всё, что я хотел сказать.", "Вода мокрая, как всегда."),
    )

    def letters_like(self, plain: str) -> dict[str, float]:
        return {
            letter: cost
            for listed, cost in ((_BY_SOUND, 0.9), (_BY_SHAPE, 0.3))
            for written, letter in map(tuple, listed.split())
            if written == plain
        }
