from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfeat_tf.layers.brushwork.descriptors import described
from perfeat_tf.layers.brushwork.prices import key_prices
from perfeat_tf.layers.brushwork.search import Search, carried
from perfeat_tf.layers.brushwork.tables import key_grid, key_of_sources, key_tables
from perfeat_tf.presets.qualities import QUALITIES
from tests.layers.brushwork.plain import batch, sample

SIDE, KEYS = 64, 128


def sinkhorn(queries, keys, balance):
    distances = np.square(queries[:, None] - keys).sum(axis=-1)
    liking = np.exp(np.maximum((distances.min(axis=1, keepdims=True) - distances) / 0.04, -30))
    weights = np.ones(len(keys))
    for _ in range(4):
        demand = (liking / (liking @ weights)[:, None]).sum(axis=0)
        weights = (len(queries) / len(keys) / demand) ** balance
    return -0.04 * np.log(weights)


@given(st.integers(0, 99), st.floats(0, 1))
def test_prices_are_those_of_sinkhorns_steps(seed, balance):
    queries, keys = np.random.default_rng(seed).normal(0, 0.2, (2, 40, 8)).astype("float32")
    made = key_prices(queries, keys[:25], np.float32(balance), samples=40)
    np.testing.assert_allclose(made, sinkhorn(queries, keys[:25], balance), atol=1e-4)


@pytest.mark.parametrize(("zoom", "apart", "stride"), [(1, 2, 2), (2, 4, 2), (2, 4, 4), (2, 8, 2)])
def test_carried_sources_continue_the_nearest_earlier_node(zoom, apart, stride):
    places = np.random.default_rng(0).integers(4, 28, (3, 4, 2))
    made = np.asarray(carried(np.int32(places @ [32, 1]), 32 * zoom, zoom, apart, stride))
    assert made.shape == (2 * apart // stride + 1, 3 * apart // stride + 1)
    for node in np.ndindex(made.shape):
        pixel = stride * np.array(node)
        nearest = np.ceil(pixel / apart - 0.5).astype(int)
        wanted = zoom * places[tuple(nearest)] + pixel - apart * nearest
        assert divmod(made[node], 32 * zoom) == tuple(wanted)


def searched(queries, tables, step, quality, inherited):
    """One node at a time."""
    rows = (queries - tables["centre"]) * tables["scale"]
    prices = sinkhorn(rows.reshape(-1, 32), tables["keys"], step.balance)
    tie_break = np.linspace(0, 2e-3, KEYS)
    sources, least = np.zeros(rows.shape[:2], int), np.zeros(rows.shape[:2])

    def cost(node, source, discount=quality.discount, bonus=quality.bonus):
        if tables["key_of"][source] == KEYS:
            return np.inf
        distance = np.square((tables["patches"][source] - queries[node]) * tables["scale"]).sum()
        return distance * (1 - discount) + prices[tables["key_of"][source]] - bonus

    def offer(node, source):
        if cost(node, source) < least[node]:
            sources[node], least[node] = source, cost(node, source)

    for node in np.ndindex(sources.shape):
        costs = np.square(tables["keys"] - rows[node]).sum(axis=1) + prices + tie_break
        sources[node] = tables["sources"][costs.argmin()]
        least[node] = cost(node, sources[node], 0, 0)
        offer(node, inherited[node])
    for jump in step.jumps:
        for move in jump * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]):
            before = sources.copy()
            for node in np.ndindex(sources.shape):
                inside = np.all((node - move >= 0) & (node - move < sources.shape))
                neighbour = tuple(node - move) if inside else node
                offer(node, before[neighbour] + step.stride * move @ [SIDE, 1])
    return sources


@pytest.mark.parametrize("step", [QUALITIES["best"].passes[-1], *QUALITIES["quick"].passes[1:]])
def test_search_takes_the_cheapest_key_and_then_better_offers(step):
    sheet, picture = sample("harvest", SIDE, SIDE), batch(sample("langlois-bridge", 32, 24))
    sheets, box = batch(sheet), batch([2, 2, 62, 62])
    tables = key_tables(sheets, box, batch(1), KEYS)
    tables["key_of"] = key_of_sources(key_grid(tables, sheets, step=2), box, KEYS, step=2)
    queries = np.asarray(described(picture, step.stride), float)[0]
    quality = replace(QUALITIES["quick"], samples=queries[..., 0].size)
    inherited = np.random.default_rng(0).integers(SIDE**2, size=queries.shape[:2], dtype=np.int32)
    arguments = {"pitch": SIDE, "balance": step.balance, "inherited": inherited}
    made = np.asarray(Search(step, quality)(picture, tables, **arguments))
    tables = {name: np.asarray(table)[0] for name, table in tables.items()}
    wanted = searched(queries, tables, step, quality, inherited)
    assert np.mean(made == wanted) > 0.98  # Rounding may decide a tie.
    assert np.mean(np.diff(wanted) == step.stride) > 0.1 and tables["key_of"][made].max() < KEYS
