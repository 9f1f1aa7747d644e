import random
import subprocess

from vincent.git.branches import is_legal


def test_a_name_is_legal_exactly_when_git_says_so(tmp_path):
    rng = random.Random(3)
    pieces = [*"ab/.-@{~^:?*[\\ é\x7f", "a", "b", "/", ".lock", "HEAD"]
    for name in {"".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(400)} - {"@"}:
        done = subprocess.run(
            ["git", "check-ref-format", "--branch", name], cwd=tmp_path, capture_output=True
        )
        assert is_legal(name) == (done.returncode == 0), name
