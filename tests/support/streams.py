"""Cameras on loopback that misbehave on request: MJPEG over HTTP, and RTSP through mediamtx."""

import base64
import hashlib
import itertools
import json
import re
import signal
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2

from tests.support.brokers import free_port, wait_until
from tests.support.clips import walker_pictures


def frame_where(source, wanted=lambda frame: True, timeout_s=40):
    """The first frame from a LiveSource that `wanted` accepts."""
    deadline_s = time.monotonic() + timeout_s
    while time.monotonic() < deadline_s:
        if (frame := source.next(0.1)) is not None and wanted(frame):
            return frame
    raise AssertionError(f"no such frame came; the source says: {source.problem}")


def problem_of(source, words="", *, until=None, timeout_s=40):
    """Wait for a LiveSource to report a problem that matches `words`, or else for `until()`."""
    deadline_s = time.monotonic() + timeout_s
    while time.monotonic() < deadline_s:
        problem = source.problem
        if until() if until else problem and re.search(words, problem):
            return problem
        source.next(0.02)
    raise AssertionError(f"waited in vain; the source says: {source.problem}")


@contextmanager
def http_server(answer, certificate=None):
    """Serve each GET with `answer(request)`, and yield the server's `host:port`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                answer(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def send_whole(request, body):
    request.send_response(200)
    request.send_header("Content-Length", str(len(body)))
    request.end_headers()
    request.wfile.write(body)


class MjpegCamera:
    """Set `mode` at any time: live, down, silent, frozen, damaged, or flapping."""

    def __init__(self, *, mode="live", size=(160, 120), fps=50, login=None):
        self.mode, self.connections = mode, 0
        self._fps, self._login = fps, login
        self.resize(size)

    def resize(self, size):
        pictures = walker_pictures(size=size)
        self._jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture, _ in pictures]

    def __enter__(self):
        self._server = http_server(self._answer)
        self.host = self._server.__enter__()
        self.url = f"http://{self.host}/video"
        return self

    def __exit__(self, *error):
        self.mode = "down"
        self._server.__exit__(*error)

    def _answer(self, request):
        self.connections += 1
        offered = base64.b64decode(request.headers.get("Authorization", "")[6:]).decode("latin-1")
        if self._login and offered != self._login:
            request.send_response(401)
            request.send_header("WWW-Authenticate", 'Basic realm="camera"')
            request.end_headers()
            return
        if self.mode == "down":
            request.send_error(503)
            return
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        for index in itertools.count():
            if self.mode == "down" or (self.mode == "flapping" and index == 3):
                return
            if self.mode != "silent":
                jpeg = self._jpegs[0 if self.mode == "frozen" else index % len(self._jpegs)]
                if self.mode == "damaged":
                    jpeg = bytes(len(jpeg))
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                request.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(1 / self._fps)


class RtspCamera:
    """mediamtx, fed by ffmpeg. Readers must give `login` ("user:password") if there is one."""

    def __init__(self, program, folder, *, login=None, certificate=None):
        self._program, self._folder, self._login = program, folder, login
        self._certificate = certificate
        self._port = free_port()
        self.host = f"127.0.0.1:{self._port}"
        self.url = f"{'rtsps' if certificate else 'rtsp'}://{self.host}/yard"
        self._children = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, clip):
        reader = {"user": "any", "permissions": [{"action": "read"}]}
        if self._login:
            user, _, password = self._login.partition(":")
            digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            reader |= {"user": user, "pass": f"sha256:{digest}"}
        listener = {"rtspAddress": self.host}
        if self._certificate:
            listener = {"rtspsAddress": self.host, "rtspEncryption": "strict"}
            listener |= dict.fromkeys(["rtspServerKey", "rtspServerCert"], str(self._certificate))
        settings = self._folder / "mediamtx.yml"
        settings.write_text(
            json.dumps(
                {
                    **listener,
                    "rtspTransports": ["tcp"],
                    **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
                    "authInternalUsers": [
                        {"user": "any", "permissions": [{"action": "publish"}]},
                        reader,
                    ],
                    "paths": {"all_others": {}},
                }
            )
        )
        self._spawn("mediamtx", settings)
        wait_until(self._listening)
        play = "-v error -nostdin -re -stream_loop -1 -i"
        send = "-c copy -f rtsp -rtsp_transport tcp"
        self._spawn("ffmpeg", *play.split(), clip, *send.split(), self.url)

    def freeze(self):
        """Go silent with every socket left open."""
        self._children[0].send_signal(signal.SIGSTOP)

    def thaw(self):
        self._children[0].send_signal(signal.SIGCONT)

    def stop(self):
        while self._children:
            child = self._children.pop()
            child.kill()
            child.wait()

    def _spawn(self, name, *arguments):
        command = [self._program(name), *arguments]
        self._children.append(
            subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        )

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
