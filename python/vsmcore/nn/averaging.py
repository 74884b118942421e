"""The mean of the weights over the last part of training (Polyak and Juditsky 1992)."""

import contextlib
from collections.abc import Iterator

from vsmcore._signals import interrupts_deferred
from vsmcore.backend import Array
from vsmcore.nn.fitted import TrainerState
from vsmcore.nn.parameters import Parameters

_SAMPLES = 256  # Neighbouring steps have nearly the same weights, so most are left out.


class WeightAverage:
    """Of the last `share` of about `n_steps` steps."""

    def __init__(
        self, parameters: Parameters, share: float, n_steps: int, state: TrainerState
    ) -> None:
        self._parameters = parameters.by_name
        self._state = state
        self._first_step = (1 - share) * n_steps
        self._interval = max(1, int(share * n_steps / _SAMPLES))
        xp = parameters.device.xp
        self.means: dict[str, Array] = {
            name: xp.zeros_like(parameter.value)
            for name, parameter in self._parameters.items()
            if share
        }

    def after_step(self) -> None:
        state = self._state
        if self.means and state.steps >= self._first_step and state.steps % self._interval == 0:
            state.n_averaged += 1
            for name, mean in self.means.items():
                mean += (self._parameters[name].value - mean) * (1 / state.n_averaged)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Inside, the parameters hold the mean, if it has begun."""
        with contextlib.ExitStack() as stack:
            with interrupts_deferred():
                self.swap()
                stack.callback(self.swap)
            yield

    def swap(self) -> None:
        if not self._state.n_averaged:
            return
        with interrupts_deferred():
            for name, mean in self.means.items():
                value = self._parameters[name].value
                held = value.copy()
                value[...] = mean
                mean[...] = held
