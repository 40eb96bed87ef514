import contextlib
from unittest import mock

import jax.monitoring
import ksdmon


@contextlib.contextmanager
def compilations_at_each_push():
    """A list of how many programs JAX had compiled at each push."""
    compiled, counts = [], []
    push = ksdmon.Run.push

    def listen(event, seconds, **_):
        if event.endswith("backend_compile_duration"):
            compiled.append(event)

    def counting_push(*arguments, **options):
        counts.append(len(compiled))
        push(*arguments, **options)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        with mock.patch.object(ksdmon.Run, "push", counting_push):
            yield counts
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
