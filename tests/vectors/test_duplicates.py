import _thread
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.csgraph import connected_components

import vsmcore as vsm
from tests.vectors.examples import unit
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.vectors.graph import Graph
from vsmcore.vectors.groups import Groups
from vsmcore.vectors.search import Search

FORMS = {
    "dense": vsm.Vectors,
    "float16": lambda keys, matrix: vsm.Vectors(keys, matrix).astype("float16"),
    "sparse": lambda keys, matrix: vsm.Vectors(keys, scipy.sparse.csr_array(matrix)),
    "indexed": lambda keys, matrix: vsm.Vectors(keys, matrix).indexed(),
}


@pytest.fixture(params=FORMS)
def make(request):
    """Makes vectors whose keys are their positions, unless keys are given."""
    return lambda matrix, keys=None: FORMS[request.param](keys or range(len(matrix)), matrix)


@pytest.fixture
def small_blocks(monkeypatch):
    for kind in (Cpu, Cuda):
        monkeypatch.setattr(kind, "block_floats", 47 * 47)
    monkeypatch.setattr("vsmcore.vectors.duplicates._CELLS_PER_PASS", 300)
    monkeypatch.setattr("vsmcore.vectors.duplicates._PAIRS_PER_CHECK", 50)


def clusters(n_rows=300, dim=16):
    """Of many sizes and spreads, in numbers that float16 holds. Some rows are zero."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(n_rows // 3, dim))
    matrix = centres[random.integers(len(centres), size=n_rows)]
    matrix += random.normal(size=matrix.shape) * random.uniform(0, 0.4, (n_rows, 1))
    matrix *= random.uniform(0.1, 10, (n_rows, 1)) * (abs(matrix) > 0.3)
    matrix[::50] = 0
    return matrix.astype(np.float16).astype(np.float32)


def components(is_linked):
    labels = connected_components(is_linked, directed=False)[1]
    groups = (np.flatnonzero(labels == label).tolist() for label in set(labels))
    return sorted(rows for rows in groups if len(rows) > 1)


def brute_force(matrix, threshold):
    with np.errstate(invalid="ignore"):
        return components(unit(matrix) @ unit(matrix).T >= threshold)


@pytest.mark.parametrize("threshold", [0.3, 0.7, 0.9, 0.97])
def test_against_brute_force(make, small_blocks, threshold):
    matrix = clusters()
    expected = brute_force(matrix, threshold)
    assert expected
    assert make(matrix).near_duplicates(threshold) == expected


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_on_a_gpu(gpu, small_blocks, dtype):
    matrix = clusters(150)
    vectors = vsm.Vectors(range(150), matrix).astype(dtype).indexed().to(gpu.name)
    assert vectors.near_duplicates(0.9) == brute_force(matrix, 0.9)
    np.testing.assert_array_equal(vectors.to("cpu").matrix, matrix)


def test_a_chain_is_one_group_in_row_order(make):
    angles = np.radians([90, 30, 0, 180, 15, 91])
    vectors = make(np.column_stack([np.cos(angles), np.sin(angles)]), list("zyxwvu"))
    before = vectors[vectors.keys]
    assert vectors.near_duplicates() == [["z", "u"], ["y", "x", "v"]]
    np.testing.assert_array_equal(vectors[vectors.keys], before)


@pytest.mark.parametrize("dim", [2, 100, 127, 3001])
def test_a_threshold_of_one_finds_identical_rows(make, dim):
    """Rounding errors pile up most where all the numbers are equal."""
    random = np.random.default_rng(0)
    rows = np.vstack([np.full(dim, 0.3), random.normal(size=(20, dim))])
    found = make(np.vstack([rows, rows])).near_duplicates(1)
    assert found == [[row, row + 21] for row in range(21)]


def test_a_threshold_of_one_is_as_strict_in_many_dimensions(make):
    matrix = np.ones((3, 4000))
    matrix[1, 0] = 1.25  # The cosine is 0.999992.
    matrix[2] = 3
    assert make(matrix).near_duplicates(1) == [[0, 2]]


def test_zero_vectors_and_right_angles_match_nothing(make):
    assert make(np.array([[0, 0], [0, 0], [1, 0], [0, 1]])).near_duplicates(1e-9) == []
    assert make(np.zeros((3, 2))).near_duplicates() == []
    assert make(np.ones((1, 2))).near_duplicates() == []


def test_no_rows():
    assert vsm.Vectors([], np.empty((0, 3))).near_duplicates() == []


@pytest.mark.parametrize("spread", [0, 1e-3, 0.02])
def test_groups_larger_than_the_indexs_lists_come_out_whole(spread):
    """The first two clumps match each other, but each row's list is filled by its own clump."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(3, 16))
    centres[1] = centres[0] + 0.15 * random.normal(size=16)
    clumps = centres.repeat(200, axis=0) + spread * random.normal(size=(600, 16))
    matrix = random.permutation(np.vstack([clumps, random.normal(size=(200, 16))]))
    found = vsm.Vectors(range(800), matrix).indexed(effort=1).near_duplicates()
    assert found == brute_force(matrix, 0.95)
    assert sorted(map(len, found)) == [200, 400]


def test_rows_that_the_index_cannot_reach_are_compared_with_all(monkeypatch):
    """A large clump of identical rows does this to the rows that are linked to it."""
    proposals = Graph.proposals

    def without_every_third_row(graph, search, rows, *rest):
        found = proposals(graph, search, rows, *rest)
        is_hidden = (found.rows % 3 == 0) | (rows[:, None] % 3 == 0)
        found.rows[is_hidden] = -1
        found.scores[is_hidden] = -np.inf
        return found

    monkeypatch.setattr(Graph, "proposals", without_every_third_row)
    found = vsm.Vectors(range(300), clusters()).indexed().near_duplicates()
    assert found == brute_force(clusters(), 0.95)


@pytest.fixture
def cosines_computed(monkeypatch):
    """The size of each block of cosines."""
    sizes = []
    cosines_against = Search.cosines_against

    def counted(search, columns):
        cosines_of = cosines_against(search, columns)
        return lambda rows: sizes.append(len(rows) * len(columns)) or cosines_of(rows)

    monkeypatch.setattr(Search, "cosines_against", counted)
    return sizes


def test_a_saved_index_spares_the_products_unless_exact(tmp_path, small_blocks, cosines_computed):
    vsm.Vectors(range(600), clusters(600)).indexed().save(tmp_path / "indexed.vsm")
    vectors = vsm.load(tmp_path / "indexed.vsm")
    found = vectors.near_duplicates()
    assert sum(cosines_computed) < 0.01 * 600**2
    cosines_computed.clear()
    assert vectors.near_duplicates(exact=True) == found
    assert 0.45 < sum(cosines_computed) / 600**2 < 0.55


def test_identical_rows_take_little_memory_and_few_products(cosines_computed):
    vectors = vsm.Vectors(range(100_000), np.ones((100_000, 4)))
    tracemalloc.start()
    try:
        found = vectors.near_duplicates()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found == [list(range(100_000))]
    assert peak < 30e6
    assert sum(cosines_computed) < 0.01 * 100_000**2


@pytest.mark.parametrize("order", [np.sort, np.random.default_rng(0).permutation])
def test_large_groups_need_few_checks_for_each_row(order, monkeypatch):
    checks = []
    vectors = vsm.Vectors(range(2400), np.eye(3)[order(np.arange(2400) % 3)])
    cosines = vectors._search.cosines
    monkeypatch.setattr(
        vectors._search, "cosines", lambda a, b: checks.append(len(a)) or cosines(a, b)
    )
    assert list(map(len, vectors.near_duplicates())) == [800] * 3
    assert sum(checks) < 5 * 2400


def test_ctrl_c_stops_it(small_blocks, cosines_computed, monkeypatch):
    monkeypatch.setattr("vsmcore._progress.Progress.advance", lambda *_: _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        vsm.Vectors(range(300), clusters()).near_duplicates()
    assert len(cosines_computed) == 1


def test_progress_is_shown_on_request(capsys):
    vectors = vsm.Vectors(range(300), clusters()).indexed()
    vectors.near_duplicates()
    assert capsys.readouterr().err == ""
    vectors.near_duplicates(progress=True)
    assert "searching" in capsys.readouterr().err
    vectors.near_duplicates(exact=True, progress=True)
    assert "comparing" in capsys.readouterr().err


@pytest.mark.parametrize("threshold", [0, -0.5, 1.01, float("nan"), "high", None])
def test_a_bad_threshold_is_refused(threshold):
    with pytest.raises(vsm.SettingError, match="threshold must be"):
        vsm.Vectors(["a"], [[1]]).near_duplicates(threshold)


@pytest.mark.parametrize("n_pairs", [0, 150, 300, 2000])
def test_union_find_against_scipy(n_pairs):
    left, right = np.random.default_rng(0).integers(400, size=(2, n_pairs))
    groups = Groups(400)
    for part in np.array_split(np.arange(n_pairs), 3):
        groups.join(left[part], right[part])
    is_linked = np.zeros((400, 400), bool)
    is_linked[left, right] = True
    assert [rows.tolist() for rows in groups.of_two_or_more()] == components(is_linked)
