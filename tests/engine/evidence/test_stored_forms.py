"""Keys and digests are stored, so each must stay what schema 2 made it."""

import pytest

from vincent.engine.actions import triage
from vincent.engine.evidence import check_keys
from vincent.engine.tasks.history import Place
from vincent.model import shapes
from vincent.model.evidence import Invocation

ADDITION = {"title": 'It\'s "wrong" é', "location": {"path": "x", "start_line": 1}, "detail": "d\n"}
RESOLVING = {"resolution": {"disposition": "wont_fix", "reason": "r"}}


def test_the_key_of_a_merge_s_check():
    check = Invocation("sh", ("/bin/sh", "-c", "echo 'a'"), {"A": "b"}, {"VINCENT_V1": "é"}, 5.0)
    assert check_keys.of_rerun("land", Place(2), check) == (
        """2/land/0/check/Invocation(shell='sh', argv=('/bin/sh', '-c', "echo 'a'"), """
        "env={'A': 'b'}, values={'VINCENT_V1': 'é'}, timeout=5.0)"
    )


@pytest.mark.parametrize(
    ("finding_id", "shape", "body", "digest"),
    [
        (0, triage.Addition, {"request_id": "a", "expected_version": 3, **ADDITION}, "910ad6c47ca49cc77acf"),
        (1, triage.Resolving, {"request_id": "b", **RESOLVING}, "0762ff585d93dc1186e7"),
        (2, triage.Reopening, {"request_id": "c", "reason": "why"}, "d6053bbdaed969b7c37b"),
        (3, triage.FindingRequest, {"request_id": "d"}, "2eb541a6c9e420a061a4"),
    ],
)
def test_the_digest_of_a_request_about_a_finding(finding_id, shape, body, digest):
    assert shapes.require(shape, body).digest(finding_id)[:20] == digest
