import subprocess
import sysconfig
from pathlib import Path

import textattack_pad


def test_imports_follow_the_layers():
    # In this process, import-linter would disable the loggers that other tests read.
    linter = Path(sysconfig.get_path("scripts"), "lint-imports")
    assert subprocess.run([linter, "--no-cache"], cwd=Path(__file__).parents[1], check=False).returncode == 0


def test_every_export_resolves():
    assert all(callable(getattr(textattack_pad, name)) for name in textattack_pad.__all__)
