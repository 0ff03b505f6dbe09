"""Where a model's weights come from: whom it has played or imitated, if that is known."""

from torch import nn

from pubzoo.agents.networks.modules import weights_of
from pubzoo.agents.provenance import digest


class Provenance:
    """`met` is None where it is unknown. Between spells of learning, a fingerprint shows if the weights are changed."""

    def __init__(self, net: nn.Module, met: set[str] | None) -> None:
        self.met = met
        self.fingerprint: str | None = digest(weights_of(net))

    @property
    def is_learning(self) -> bool:
        return self.fingerprint is None

    @property
    def names(self) -> list[str] | None:
        """As a file has them."""
        return None if self.met is None else sorted(self.met)

    def vouches_for(self, net: nn.Module) -> bool:
        return self.fingerprint in (None, digest(weights_of(net)))

    def start_learning(self, meets: set[str]) -> None:
        self.met, self.fingerprint = None if self.met is None else self.met | meets, None

    def stop_learning(self, net: nn.Module) -> None:
        self.fingerprint = digest(weights_of(net))
