"""Short sentences around dates, codes and addresses, whose digits can pass for disguised words."""

from base64 import b64encode
from datetime import datetime, timedelta
from random import Random
from string import ascii_letters, ascii_uppercase, digits
from uuid import UUID

# The sentences of a kind of value are parted by bars.
_SENTENCES = {
    "date": "Moved to {}.|due {}|Last updated {} by the night shift|Is {} still ok for you?",
    "time": "see you at {}|The train leaves at {}.|Backup finished {}|can we do {} instead",
    "code": "Order {} has shipped.|my booking ref is {}|Ticket {} is closed|Part no. {}, qty 2",
    "hash": "Fixed in {}.|checksum: {}|can you cherry-pick {}|The ETag was {} before",
    "uuid": "request id {}|Volume {} is mounted.|Job {} timed out|No record for {}",
    "version": "Upgraded to {} today|works on {} for me|Requires {} or later.|broken since {}",
    "url": "Notes are at {}|{} gives me a 404|Source: {}|is this the one? {}",
    "path": "Saved it as {}|Could not open {}|look in {}|{} is the latest copy",
    "address": "cc {} please|Mail to {} bounced.|Reply from {} came late|mine is {}",
    "amount": "That comes to {}.|about {} I think|Refunded {} on Monday|Total: {}",
}
_DATES = "%Y-%m-%d|%d/%m/%y|%m/%d/%Y|%d.%m.%Y|%d%b%y|%a %d %b|%B %d, %Y|%Y%m%d".split("|")
_TIMES = "%H:%M|%I:%M%p|%I.%M %p EST|%Hh%M|%H%M hrs|%H:%M:%S|%Y-%m-%dT%H:%M:%SZ".split("|")
_WORDS = "docs team src img api notes 2019 Q3 draft v2 en-us assets tmp final build wiki".split()
_ENDINGS = "pdf xlsx html tar.gz py JPG log docx".split()


def identifier_texts(random: Random, rounds: int = 40) -> list[str]:
    """Return one sentence for each kind of value in each round."""
    return [
        random.choice(_SENTENCES[kind].split("|")).format(random.choice(values))
        for _ in range(rounds)
        for kind, values in _values(random).items()
    ]


def _values(random: Random) -> dict[str, list[str]]:
    def draw(alphabet: str, length: int) -> str:
        return "".join(random.choices(alphabet, k=length))

    moment = datetime(1998, 1, 1) + timedelta(seconds=random.randrange(10**9))
    number, small = random.randrange(10**5), random.randrange(1, 30)
    letters, token = draw(ascii_uppercase, 3), draw(ascii_letters + digits, 11)
    code, blob = draw(ascii_uppercase + digits, random.randint(6, 12)), random.randbytes(32)
    uuid = str(UUID(bytes=blob[:16], version=4))
    host = random.choice(["example.com", "example.org", "example.net"])
    first, second, third = random.sample(_WORDS, 3)
    file = f"{third}_{small}.{random.choice(_ENDINGS)}"
    version = ".".join(str(random.randrange(14)) for _ in range(3))
    return {
        "date": [moment.strftime(form) for form in _DATES],
        "time": [moment.strftime(form) for form in _TIMES],
        "code": [code, f"#{number}", f"{letters}-{number}", f"{code[:4]}-{draw(digits, 7)}"],
        "hash": [blob.hex()[:7], blob.hex()[:40], blob.hex(), b64encode(blob).decode()],
        "uuid": [uuid, uuid.upper()],
        "version": [version, f"v{version}", f"{version}rc{small}", f"{version}-beta.{small}"],
        "url": [
            f"https://{host}/{first}/{second}/{file}",
            f"http://www.{host}/{first}?id={number}&ref={token}",
            f"{first.lower()}.{host}/s/{token}",
        ],
        "path": [f"/srv/{first}/{second}/{file}", f"C:\\{first}\\{file}", f"~/{second}/{file}"],
        "address": [f"{letters.lower()}{small}@{host}", f"{first}.{second}@{host}"],
        "amount": [f"${number / 100:,.2f}", f"£{small}.50", f"{number} EUR", f"Rs. {number}/-"],
    }
