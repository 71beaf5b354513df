"""Query selection as reinforcement learning, with a reward two steps long (section 5.2)."""

import math
from collections import deque

import numpy as np

from crawler.query import Ending
from crawler.strategy.baselines.baseline import Baseline
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats

DISCOUNT = 0.5
LEARNING_RATE = 0.2
EXPLORATION = 0.05


class Reinforcement(Baseline):
    """An action sends a term from one octave of frequency: in 1, 2-3, 4-7... known documents.

    Its reward is new documents per query session. Its value is a moving mean of that reward plus
    the discounted reward of the query after it.
    """

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self.values: dict[int, float] = {}
        self._previous: tuple[int, float] | None = None  # an action and its reward
        self._terms: dict[int, deque[str]] = {}  # a few for each action
        self._stale_at = 0

    def observe(self, session: Session) -> None:
        super().observe(session)
        action = session.request.note.get("octave")
        if action is not None and session.answer.ending not in (Ending.MORE, Ending.FAILED):
            self._reward(action, session.progress.new / max(1, len(session.progress.pages)))

    def choose(self) -> PageRequest | None:
        if self.sessions < self._stale_at and (request := self._act()):
            return request
        self._draw_terms()
        return self._act()

    def _reward(self, action: int, reward: float) -> None:
        if self._previous:
            earlier, first_reward = self._previous
            both = first_reward + DISCOUNT * reward
            value = self.values.get(earlier, both)
            self.values[earlier] = value + LEARNING_RATE * (both - value)
        self._previous = action, reward

    def _act(self) -> PageRequest | None:
        actions = sorted(self._terms, key=lambda action: -self.values.get(action, math.inf))
        if self.stats.random.random() < EXPLORATION:
            self.stats.random.shuffle(actions)
        requests = (self.first_unread(self._terms[action], octave=action) for action in actions)
        return next(filter(None, requests), None)

    def _draw_terms(self) -> None:
        terms = self.unsent_terms()
        octaves = np.log2(self.stats.sample.frequencies[terms]).astype(np.uint8)
        self._terms = {}
        for octave in np.flatnonzero(np.bincount(octaves)).tolist():
            members = terms[octaves == octave]
            count = min(len(members), self.plan_length)
            self._terms[octave] = self.queue(self.stats.random.choice(members, count, False))
        self._stale_at = self.sessions + self.plan_length
