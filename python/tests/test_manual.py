import re
from pathlib import Path

import kilnblas
import numpy as np

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_example_runs() -> None:
    (example,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    names: dict = {}
    exec(example, names)  # noqa: S102
    expected = names["c"][::2].copy()
    expected[1] -= 2 * expected[0]
    np.testing.assert_allclose(names["e"].get(), expected, rtol=0, atol=1e-2)


def test_every_function_is_named() -> None:
    public = {name for name in dir(kilnblas) if not name.startswith("_") and callable(getattr(kilnblas, name))}
    assert public <= set(re.findall(r"`(?:kilnblas\.)?(\w+)", PAGE.read_text()))
