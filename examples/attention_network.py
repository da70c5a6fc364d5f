"""Attention between the players on the pitch.

scrimmage train botbowl-3 --plugin examples/attention_network.py --set learner.network=attention --steps 60000
"""

import torch
from torch import nn

import scrimmage


@scrimmage.register.network("attention", encoder="planner")
class Attention(nn.Module):
    def __init__(self, inputs, settings):
        super().__init__()
        width = settings.hidden
        self.situation = nn.Linear(inputs.situation, width)
        self.player = nn.Linear(inputs.sets[2], width)
        self.attention = nn.MultiheadAttention(width, 2, batch_first=True)
        self.option = nn.Linear(inputs.option, width)
        self.actor = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.critic = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, batch):
        present = batch.members.any(2)
        used = present.any(0)  # most of the places are empty on a small pitch
        tokens = torch.cat([self.situation(batch.situation)[:, None], self.player(batch.members[:, used])], 1).relu()
        absent = nn.functional.pad(~present[:, used], (1, 0))
        tokens = tokens + self.attention(tokens, tokens, tokens, key_padding_mask=absent, need_weights=False)[0]
        summary = tokens[:, 0]
        return self.actor(self.option(batch.options) + summary[batch.rows]), self.critic(summary)
