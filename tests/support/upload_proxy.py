"""A reverse proxy on loopback that limits uploads as nginx does, or never answers them."""

import http.client
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class UploadProxy(ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream, self.uri = upstream.removeprefix("http://"), f"http://127.0.0.1:{self.server_port}"
        self.limit, self.stalls, self.uploads = 2**20, False, []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        proxy, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command == "PUT":
            proxy.uploads.append(self.path.rpartition("/")[2])
            if proxy.stalls:
                proxy.closed.wait()
                return
            if len(body) > proxy.limit:
                self.send_error(413)
                return
        with closing(http.client.HTTPConnection(proxy.upstream)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            content = reply.read()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.getheader("Content-Type", "text/plain"))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def log_message(self, *arguments):
        pass
