"""Optuna's part in a sweep: which candidate to try next, and which to give up. The sweep's ledger is its memory."""

from collections.abc import Iterable, Mapping

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from .ledger import RunEntry
from .plan import Dimension, Setting, drawn_text

RANDOM_CANDIDATES = 6  # before the sampler goes by the results
UNPRUNED_CANDIDATES = 3  # that finish before any is pruned
_STATES = {"finished": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


def _distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, list):
        return CategoricalDistribution(dimension)
    if dimension.whole:
        return IntDistribution(int(dimension.low), int(dimension.high), dimension.log)
    return FloatDistribution(dimension.low, dimension.high, dimension.log)


class Search:
    """A tree-structured Parzen estimator. A candidate is pruned when its best so far is below the median at a step."""

    def __init__(self, space: Mapping[str, Dimension], ended: Iterable[RunEntry], grace_steps: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._space, self._distributions = space, {key: _distribution(dimension) for key, dimension in space.items()}
        pruner = optuna.pruners.MedianPruner(UNPRUNED_CANDIDATES, grace_steps)
        self._study = optuna.create_study(direction="maximize", pruner=pruner)
        for entry in ended:
            trial = optuna.trial.create_trial(
                state=_STATES[entry.state],
                value=entry.merit,
                params=self._parameters(entry.setting),
                distributions=self._distributions,
                intermediate_values=entry.curve,
            )
            self._study.add_trial(trial)

    @staticmethod
    def at_once(candidates: int) -> int:
        """So that however large the machine, most candidates are drawn with others' results in hand."""
        return max(RANDOM_CANDIDATES, candidates // 4)

    def _parameters(self, setting: Setting) -> dict[str, str | float]:
        return {
            key: setting[key] if isinstance(dimension, list) else (int if dimension.whole else float)(setting[key])
            for key, dimension in self._space.items()
        }

    def ask(self, number: int, begun: RunEntry | None) -> tuple[optuna.Trial, Setting]:
        """The first few follow from their numbers alone. One that was begun before a kill keeps its values."""
        self._study.sampler = (
            optuna.samplers.RandomSampler(number)
            if number <= RANDOM_CANDIDATES
            else optuna.samplers.TPESampler(n_startup_trials=UNPRUNED_CANDIDATES, seed=number)
        )
        if begun:
            self._study.enqueue_trial(self._parameters(begun.setting))
        trial = self._study.ask(self._distributions)
        for steps, merit in begun.curve.items() if begun else ():
            trial.report(merit, steps)
        return trial, {key: drawn_text(dimension, trial.params[key]) for key, dimension in self._space.items()}

    def tell(self, trial: optuna.Trial, entry: RunEntry) -> None:
        self._study.tell(trial, entry.merit, _STATES.get(entry.state, TrialState.FAIL))
