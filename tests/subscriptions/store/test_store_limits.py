"""Each limit of the store: the last value that fits, and the first that does not."""

import json
import tracemalloc

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError

from .files import envelope, record

MIB = 1024 * 1024


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


@pytest.mark.parametrize(
    ("make", "limit", "message"),
    [
        (lambda size: {"name": "門" * size}, 200, "name: the limit is 200 characters"),
        (lambda size: {"description": "x" * size}, 4000, "the limit is 4,000 characters"),
        (lambda size: {"eventType": "x" * size}, 64, "the limit is 64 characters"),
        (lambda size: {"entityFilter": [f"a.{n}" for n in range(size)]}, 200, "limit is 200 items"),
        (lambda size: {f"x{n}": n for n in range(size)}, 100, "the limit is 100 unknown keys"),
        (lambda size: {"note": nested(size)}, 60, "nesting is limited to 64"),
    ],
)
async def test_limit_of_a_field(store, open_store, make, limit, message):
    fitting = await store.async_create(record("A") | make(limit))
    with pytest.raises(RefusedError, match=message):
        await store.async_create(record("A") | make(limit + 1))
    assert (await open_store()).get_all() == [fitting]


async def test_record_too_long_for_a_reply_is_refused_from_either_side(store, file):
    long = record("A", entityFilter=[f"sensor.{'x' * 80}{n}" for n in range(200)])
    with pytest.raises(RefusedError, match="14,000 characters"):
        await store.async_create(long)
    file.write([long])
    await store.async_reload()
    assert "14,000 characters" in store.record_problems[0]


async def test_2000_subscriptions(store, file):
    file.write([record("Same name")] * 1999)
    await store.async_create(record("Last"))
    with pytest.raises(RefusedError, match="limit is 2,000 subscriptions"):
        await store.async_create(record("One too many"))
    file.append(record("One too many"))
    await store.async_reload()
    assert store.file_problem == "it holds 2,001 subscriptions; the limit is 2,000"
    assert len(store.get_all()) == 2000


def with_conditions_of(size):
    """Return records whose conditions have so many characters in all, as compact JSON."""
    ids = [f"a.{number:095}" for number in range(99)]
    # 9,900 for the ids, 7 around them, and 3 around the last id.
    return [
        record("A", eventType="a", entityFilter=[*ids, "x" * 90]) for _ in range(size // 10_000)
    ]


async def test_conditions_of_all_subscriptions_together(store, file):
    *others, shorter = with_conditions_of(1_000_000)
    shorter["entityFilter"][-1] = "x" * (90 - len('["a"]'))
    file.write([*others, shorter])
    last = await store.async_create(record("Last", eventType="a"))

    with pytest.raises(RefusedError, match="1,000,000 characters"):
        await store.async_update(last["id"], {"eventType": "ab"})
    with pytest.raises(RefusedError, match="1,000,000 characters"):
        await store.async_create(record("One too many", eventType="a"))

    assert file.records[-1] == store.get_all()[-1] == last


async def test_a_file_past_that_limit_opens_and_takes_what_does_not_add_to_it(file, open_store):
    file.write(with_conditions_of(1_200_000))
    store = await open_store()
    assert (len(store.get_all()), store.has_problems) == (120, False)
    first, second, *_ = store.subscriptions

    assert await store.async_disable(first)
    assert await store.async_update(first, {"name": "A longer name", "entityFilter": ["a.*"]})
    assert await store.async_delete(second)


async def test_save_never_makes_a_file_too_large_to_read(store, file):
    await store.async_create(record("Large", note="x" * (16 * MIB - 1000)))
    with pytest.raises(RefusedError, match="limited to 16 MiB"):
        await store.async_create(record("More", description="x" * 1000))
    assert len(file.records) == 1


async def test_bare_list_too_deep_for_its_envelope_is_refused(store, file):
    file.write([record("A", note=nested(61))])
    await store.async_reload()
    assert "nesting is limited to 64" in store.file_problem


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda stream: stream.truncate(4096 * MIB), "larger than the limit of 16 MiB"),
        (lambda stream: stream.write("[" + "{}," * (5 * MIB) + "{}]"), "2,000 subscriptions"),
        (lambda stream: stream.write("[" + "0.5," * (3 * MIB) + "0]"), "2,000 subscriptions"),
        (lambda stream: stream.write("[" * 200_000), "nesting is limited to 64"),
        (lambda stream: stream.write("9" * (8 * MIB)), "a number is out of range"),
    ],
)
async def test_huge_file_is_refused_in_bounded_memory(file, open_store, write, message):
    file.write(envelope([]))
    with file.path.open("w") as stream:
        write(stream)
    tracemalloc.start()
    try:
        store = await open_store()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert message in store.file_problem
    assert peak < 64 * MIB
