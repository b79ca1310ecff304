"""http.server serves a folder to urllib."""

import functools
import http.server
import pathlib
import tempfile
import threading
import urllib.error
import urllib.request

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
contents = bytes(range(256)) * 4096

with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "café.bin").write_bytes(contents)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        root = f"http://127.0.0.1:{server.server_port}"
        try:
            with opener.open(f"{root}/caf%C3%A9.bin") as response:
                print(response.status, response.headers["Content-Length"], response.read() == contents)
            with opener.open(root) as response:
                print("café.bin" in response.read().decode())
            opener.open(f"{root}/missing")
        except urllib.error.HTTPError as error:
            print(error)
        finally:
            server.shutdown()
