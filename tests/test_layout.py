from pathlib import Path

from importlinter.cli import lint_imports

import textattack_pad


def test_imports_follow_the_layers():
    assert lint_imports(str(Path(__file__).parents[1] / "pyproject.toml"), no_cache=True) == 0


def test_every_export_resolves():
    assert all(callable(getattr(textattack_pad, name)) for name in textattack_pad.__all__)
