from tests.support.steps import command
from vincent.client.api import Client
from vincent.client.following import Transcripts
from vincent.settings.paths import Paths


def test_a_reading_that_was_cut_off_goes_on_with_no_gap_or_repeat(daemon):
    task = daemon.run(command("count", "seq 20000"))
    transcripts = Transcripts(Client(Paths(daemon.config_dir, daemon.data_dir), print))
    (run,) = transcripts.unread(task)
    first = next(transcripts.read(task, run))
    rest = [record for batch in transcripts.read(task, run) for record in batch]
    assert (first + rest, bool(rest), transcripts.unread(task)) == (daemon.transcript(task), True, [])
