import csv
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import numpy as np
import pytest
from scipy.io import savemat

from ddcnn.data import PUBLISHED, audit, fetch, read_dataset
from ddcnn.errors import InputError


def signal(number, sensor):
    rng = np.random.default_rng([number, sensor == "DE"])
    if number <= 100:  # a 300 Hz tone at 48 kHz
        return np.sin(2 * np.pi * np.arange(4800) / 160) + 0.1 * rng.normal(size=4800)
    return rng.normal(size=1200)


def published(number):
    """A file with the publisher's layout, and its oddities."""
    numbers = {99: [98, 99], 106: [46]}.get(number, [number])
    variables = {
        f"X{one:03}_{sensor}_time": signal(one if number == 99 else number, sensor)[:, None]
        for one in numbers
        for sensor in ("DE", "FE")
    }
    file = BytesIO()
    savemat(file, variables | {f"X{number:03}RPM": 1797})
    return file.getvalue()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        number = int(self.path.strip("/").removesuffix(".mat"))
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.resumes else 0
        self.server.asked.append((number, start))
        fault, body = self.server.faults.get(number), published(number)[start:]
        if fault == "missing":
            return self.send_error(404)
        if fault == "page":
            body = b"<html>" + b"Please sign in. " * 50 + b"</html>"
        self.send_response(206 if start else 200)
        if fault != "silent cut":
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2 + 20] if fault and "cut" in fault else body)
        if fault == "cut once":
            del self.server.faults[number]

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.faults, server.resumes = [], {}, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_cwru_comes_as_one_uniform_data_set(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    steps = []
    manifest = fetch("cwru", base_url=server.url, progress=lambda *step: steps.append(step))
    assert (manifest, steps[-1]) == (tmp_path / "ddcnn/cwru/manifest.csv", (76, 76))
    dataset = read_dataset(manifest)
    result = audit(dataset)
    assert result.shared == ()
    assert {(one.sample_rate, one.channels, one.runs) for one in result.recordings} == {
        (12_000, ("#1",), ((0, 1200),))
    }
    loaded = {entry.name: entry.load().samples[0] for entry in dataset.entries}
    np.testing.assert_allclose(loaded["106_FE.wav"], signal(106, "FE"), rtol=1e-6)
    assert np.abs(np.fft.rfft(loaded["99_DE.wav"])).argmax() * 10 == 300
    assert "Case Western" in (manifest.parent / "CREDIT.txt").read_text()
    server.asked.clear()
    assert (fetch("cwru", base_url=server.url), server.asked) == (manifest, [])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "broke off"), ("silent cut", "damaged"), ("page", "damaged"), ("missing", "404")],
)
def test_a_broken_download_is_never_kept_as_good(server, tmp_path, fault, cause):
    server.faults[99] = fault
    with pytest.raises(InputError, match=rf"99\.mat.*{cause}"):
        fetch("cwru", tmp_path, base_url=server.url)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"97_DE.wav", "98_DE.wav"}


@pytest.mark.parametrize("resumes", [True, False])
def test_a_download_carries_on_where_it_broke_off(server, tmp_path, resumes):
    server.resumes, server.faults = resumes, {98: "missing"}
    with pytest.raises(InputError, match=r"98\.mat"):
        fetch("cwru", tmp_path, base_url=server.url)
    server.asked, server.faults = [], {98: "cut once", 99: "missing"}
    with pytest.raises(InputError, match=r"99\.mat"):
        fetch("cwru", tmp_path, base_url=server.url)
    assert server.asked[:2] == [(98, 0), (98, (len(published(98)) // 2 + 20) * resumes)]
    assert {path.name for path in tmp_path.iterdir()} == {"97_DE.wav", "98_DE.wav"}


def test_nothing_is_asked_for_an_unknown_name_or_over_another_manifest(server, tmp_path):
    with pytest.raises(InputError, match="Choose from: cwru"):
        fetch("mfpt", tmp_path, base_url=server.url)
    (tmp_path / "manifest.csv").write_text("mine")
    with pytest.raises(InputError, match="another folder"):
        fetch("cwru", tmp_path, base_url=server.url)
    assert server.asked == []


def test_the_rows_agree_with_an_independent_manifest(shared):
    with (shared / "data/cwru/manifest.csv").open() as file:
        expected = {row["path"]: row for row in csv.DictReader(file)}
    rows = [row for download in PUBLISHED["cwru"].downloads for row in download.rows]
    assert {row["path"]: {k: str(v) for k, v in row.items()} for row in rows} == expected
