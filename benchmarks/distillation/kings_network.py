"""A network for Kings that looks at every rival with the same weights.

What it learns about one place at one table size holds for all the others, so it needs far fewer games than the
default network. It sees only the fields that matter under the default options.
"""

import numpy as np
import torch
from torch import Tensor, nn

from pubzoo.agents.networks.modules import OUTPUT_GAIN
from pubzoo.envs.kings import state as s
from pubzoo.envs.variant import Variant

TABLE_FIELDS = (
    *("phase", "cards_left", "kings_left", "undrawn", "rule", "count", "clockwise", "turns_until_own", "traits"),
    *("can.cards", "can.touches", "can.slack", "can.slack_spread", "can.touch_strain", "can.move_strain"),
)
PLAYER_FIELDS = (
    *("rival.lead", "rival.best_rival", "draws", "girl", "has_challenge", "lost", "question_master", "wariness"),
    *("fingers", "clumsiness"),
)
TABLE_WIDTH, RIVAL_WIDTH = 96, 48
POSITIONS = 3  # the numbers that say where a rival sits
TURNS_UNIT = 4  # as in the view
SCALE = 4  # divides sums and logarithms, to keep them near 1
NO_THREAT = -30


def _columns() -> dict[str, Tensor]:
    """Where each of the view's fields lies in an observation."""
    variant = Variant("kings", {})
    fields = variant.fields(np.arange(variant.features) / variant.units[: variant.features])
    return {name: torch.tensor(np.rint(places)).long() for name, places in fields.items()}


def _head(inputs: int, outputs: int) -> nn.Linear:
    head = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(head.weight, OUTPUT_GAIN)
    nn.init.zeros_(head.bias)
    return head


class Rivals:
    """The seated rivals of all rows, packed into one list, since most of a table's places are empty."""

    def __init__(self, seated: Tensor) -> None:
        self.seated, self.seats = seated, seated.sum(1, keepdim=True) + 1
        self.rows, self.slots = seated.nonzero(as_tuple=True)

    def spread(self, by_row: Tensor) -> Tensor:
        return by_row.index_select(0, self.rows)

    def summed(self, each: Tensor) -> Tensor:
        return each.new_zeros(len(self.seated), each.shape[1]).index_add_(0, self.rows, each)

    def by_place(self, each: Tensor, empty: float = 0) -> Tensor:
        return torch.full_like(self.seated, empty).index_put_((self.rows, self.slots), each)

    def positions(self, turns_until_own: Tensor) -> Tensor:
        """How far off each one's draw is, and how near it sits on the left and on the right."""
        places, seats = self.slots + 1.0, self.seats[self.rows, 0]
        turns = (turns_until_own[self.rows] * TURNS_UNIT + places).round() % seats
        return torch.stack((turns / TURNS_UNIT, 1 / places, 1 / (seats - places)), 1)


class KingsNetwork(nn.Module):
    """Each rival gets a threat: the log odds that it wins and the viewer does not. The value starts from those."""

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.columns = columns = _columns()
        players = torch.cat([columns[f"players.{name}"].view(s.SEATS, -1) for name in PLAYER_FIELDS], 1)
        self.table_columns = torch.cat([*(columns[name].view(-1) for name in TABLE_FIELDS), players[0]])
        self.rival_columns = players[1:]
        self.table = nn.Linear(len(self.table_columns) + 1, TABLE_WIDTH)
        self.context = nn.Linear(TABLE_WIDTH, RIVAL_WIDTH)
        self.rival = nn.Linear(players.shape[1] + POSITIONS, RIVAL_WIDTH, bias=False)
        self.rival_again = nn.Linear(RIVAL_WIDTH, RIVAL_WIDTH)
        self.threat = nn.Linear(RIVAL_WIDTH, 1)
        self.trunk = nn.Sequential(
            nn.Linear(TABLE_WIDTH + 2 * RIVAL_WIDTH + 2, TABLE_WIDTH),
            nn.ReLU(),
            nn.Linear(TABLE_WIDTH, TABLE_WIDTH),
            nn.ReLU(),
        )
        self.summary = nn.Linear(TABLE_WIDTH, RIVAL_WIDTH)
        self.target = nn.Linear(RIVAL_WIDTH + 2, RIVAL_WIDTH, bias=False)
        self.table_head, self.rival_head = _head(TABLE_WIDTH, actions + 1), _head(RIVAL_WIDTH + 2, 2)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        rivals = Rivals(observations[:, self.columns["players.rival.seated"][1:]])
        table = self.table(torch.cat((observations[:, self.table_columns], 2 / rivals.seats), 1)).relu_()
        fields = observations[:, self.rival_columns][rivals.rows, rivals.slots]
        each = self.rival(torch.cat((fields, rivals.positions(observations[:, self.columns["turns_until_own"]])), 1))
        each = self.rival_again((each + rivals.spread(self.context(table))).relu_()).relu_()

        threats = self.threat(each)
        whole = rivals.by_place(threats[:, 0], NO_THREAT).logsumexp(1, keepdim=True)
        log_shares = threats - rivals.spread(whole)
        shares, wins = log_shares.exp(), (-whole).sigmoid()
        pooled = rivals.summed(each * shares), rivals.summed(each) / SCALE
        trunk = self.trunk(torch.cat((table, *pooled, whole / SCALE, wins), 1))

        targets = self.target(torch.cat((each, shares, log_shares / SCALE), 1))
        targets = (targets + rivals.spread(self.summary(trunk))).relu_()
        aims, stakes = map(rivals.by_place, self.rival_head(torch.cat((targets, shares, log_shares), 1)).unbind(1))
        outputs = self.table_head(trunk)
        logits = outputs[:, :-1].clone()
        logits[:, s.AIM : s.WORD] = aims

        # A statement hits whoever has done the thing, so its logit sums their stakes, and the viewer's own.
        has_done = observations[:, self.columns["players.has_done"]]
        own = outputs[:, s.SAY_NEVER, None] * has_done[:, 0]
        logits[:, s.SAY_NEVER : s.MAKE_RULE] = own + (stakes[..., None] * has_done[:, 1:]).sum(1)
        return logits, outputs[:, -1] + ((rivals.seats * wins - 1) / (rivals.seats - 1))[:, 0]
