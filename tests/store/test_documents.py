"""The JSON that the store builds for a task."""


def test_a_proof_that_nobody_asked_for_does_not_hide_the_last_steps_status(daemon):
    task = daemon.run(run={"command": "vincent status stuck; touch work.py", "check": "false"})
    assert task["proof_steps"]
    assert task["status_message"] == "stuck"
