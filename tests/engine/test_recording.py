import json
import random

from vincent.engine.recording import Recording
from vincent.process.transcript import Transcript


def test_any_bytes_in_any_chunks_come_back_as_the_same_text(tmp_path):
    rng = random.Random(5)
    pieces = [b"\n", b"\r\n", b"\\n", b'"', b"\\", b"\0", b"\xff", "é€😀\u2028".encode(), b"x" * 30_000]
    for number in range(60):
        data = b"".join(rng.choices(pieces, k=30)) + b"\n"
        transcript = Transcript(tmp_path / str(number), 0, lambda *_: None)
        recording = Recording(transcript, "run")
        cuts = sorted(rng.choices(range(len(data)), k=20))
        for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
            recording.take("stdout", data[start:end])
        recording.finish()
        transcript.close()
        records = map(json.loads, (tmp_path / str(number)).read_bytes().split(b"\n")[:-1])
        assert "".join(it["text"] + "\n" * ("partial" not in it) for it in records) == data.decode(
            errors="replace"
        )
