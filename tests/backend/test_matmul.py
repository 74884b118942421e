import itertools

import numpy as np
import pytest

from vsmcore.backend import choose_device, cpu, nn_kernels

ROWS = [0, 1, 2, 3, 5, 6, 7, 8, 13, 100]
SHAPES = [(0, 5), (5, 0), (1, 1), (7, 16), (16, 33), (33, 64), (300, 70), (513, 259)]


def factors(rows, depth, columns, orders="CC"):
    random = np.random.default_rng([rows, depth, columns])
    shapes = (rows, depth), (depth, columns)
    return [
        random.normal(size=shape).astype(np.float32, order)
        for shape, order in zip(shapes, orders, strict=True)
    ]


@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_products_match_float64(device, orders):
    for rows, (depth, columns) in itertools.product(ROWS, SHAPES):
        left, right = factors(rows, depth, columns, orders)
        bias = np.arange(columns, dtype=np.float32)
        expected = left.astype(float) @ right
        with device.active():
            given = [device.xp.asarray(array) for array in (left, right, bias)]
            plain = device.to_host(nn_kernels.matmul(device, *given[:2]))
            total = nn_kernels.matmul(device, *given)
            nn_kernels.add_matmul(device, total, *given[:2])
            np.testing.assert_allclose(plain, expected, 1e-5, 1e-4)
            np.testing.assert_allclose(device.to_host(total), 2 * expected + bias, 1e-5, 3e-4)


@pytest.mark.parametrize("shape", [(2100, 300, 70), (9, 700, 3000), (200, 130, 4100)])
@pytest.mark.parametrize("orders", ["CC", "FF"])
def test_a_row_depends_on_neither_the_threads_nor_the_other_rows(monkeypatch, shape, orders):
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 5)
    left, right = factors(*shape, orders)
    one, many = (nn_kernels.matmul(choose_device("cpu", n), left, right) for n in (1, 5))
    np.testing.assert_array_equal(one, many)
    alone = nn_kernels.matmul(choose_device("cpu"), left[4:5], right)
    np.testing.assert_array_equal(alone, one[4:5])


def test_some_columns_of_a_matrix_are_read_in_place():
    left, right = factors(20, 50, 40)
    product = nn_kernels.matmul(choose_device("cpu"), left[:, 10:30], right[5:25, 3:36])
    np.testing.assert_allclose(product, left[:, 10:30] @ right[5:25, 3:36], 1e-5, 1e-5)


def test_factors_of_the_wrong_shape_type_or_layout_are_refused():
    device = choose_device("cpu")
    left, right = factors(4, 6, 8)
    with pytest.raises(ValueError, match="wrong shape"):
        nn_kernels.matmul(device, left[:, :5], right)
    with pytest.raises(ValueError, match="must have type"):
        nn_kernels.matmul(device, left, right.astype(float))
    with pytest.raises(ValueError, match="contiguous along one axis"):
        nn_kernels.matmul(device, left, right[:, ::2])
