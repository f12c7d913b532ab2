"""Runs a table of cases against one home, where `parametrize` would record a past for each."""

from functools import wraps
import inspect


def each(names, cases):
    """Like `pytest.mark.parametrize`, for a test that only asks. Each case is a subtest."""
    is_one_name = isinstance(names, str)
    names, cases = (names,) if is_one_name else names, list(cases)

    def decorate(test):
        own = inspect.signature(test).parameters

        @wraps(test)
        async def run_all(*, subtests, **fixtures):
            if "subtests" in own:
                fixtures["subtests"] = subtests
            for case in cases:
                values = dict(zip(names, (case,) if is_one_name else case, strict=True))
                with subtests.test(str(values)[:200]):
                    await test(**fixtures, **values)

        wanted = dict.fromkeys(name for name in (*own, "subtests") if name not in names)
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        run_all.__signature__ = inspect.Signature([inspect.Parameter(n, kind) for n in wanted])
        return run_all

    return decorate
