import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from support.files import CLEAN, assert_clean, design

from naismith import InputError
from naismith.config.source import Source


def test_a_url_downloads_once_verifies_and_keeps_its_secrets(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digest = hashlib.sha256(saved(CLEAN).read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:secret@127.0.0.1:{server.server_port}/a.csv?token=secret"
        assert_clean(design(Source(url=url, sha256=digest)))
        for address, message in ((url, "does not match"), (url.replace("a.csv", "b.csv"), "404")):
            with pytest.raises(InputError, match=message) as error:
                design(Source(url=address, sha256="0" * 64))
            assert "secret" not in str(error.value)
        server.shutdown()
    assert_clean(design(Source(url=url, sha256=digest)))
