"""Fresh noise in every layer at run time, to mislead an attacker's search (Hoang et al. 2024).

Training is plain. The audit averages over draws, as an attacker can.
"""

from collections.abc import Sequence

from inure.models.network import Network
from inure.models.noise import Noise, NoiseSettings
from inure.text.spans import Texts
from inure.training.base import Method


class AdvFooler(Method):
    settings_class = NoiseSettings
    roles = ("noise",)

    def __init__(self, settings: NoiseSettings, victim: Network, texts: Sequence[Texts]) -> None:
        super().__init__(settings, victim, texts)
        victim.noise = Noise(settings)
        victim.noise.places_in(victim.model)  # Refuses before the training.


METHOD = AdvFooler
