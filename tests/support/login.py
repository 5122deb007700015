"""A sign-in provider on loopback, and a dashboard started as an operator would."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from support.command import Command
from support.server import Server, free_port

APP = Path(__file__).parents[2] / "app.py"
LOGIN = f"""
[auth]
redirect_uri = "https://lab.example.org/oauth2callback"
cookie_secret = "{"s" * 32}"
client_id = "lab"
client_secret = "secret"
server_metadata_url = "https://provider.invalid/metadata"
"""
LIST = '[access]\nallowed = ["Kim@example.org", "@partner.example"]\n'


class Provider(ThreadingHTTPServer):
    """Signs in whoever `claims` describes, without asking."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Endpoints)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(2048, {"kid": "test"})
        self.claims = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def secrets(self, app_url, allowed):
        return (
            f'[auth]\nredirect_uri = "{app_url}/oauth2callback"\ncookie_secret = "{"s" * 32}"\nclient_id = "lab"\n'
            f'client_secret = "secret"\nserver_metadata_url = "{self.url}/metadata"\n'
            f"[access]\nallowed = {json.dumps(allowed)}\n"
            f'trusted_issuer = "{self.url}"\n'
        )


class _Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        url, (_, _, path, query, _) = self.server.url, urlsplit(self.path)
        if path == "/authorize":
            asked = dict(parse_qsl(query))
            self.send_response(302)
            answer = urlencode({"code": asked["nonce"], "state": asked["state"]})
            self.send_header("Location", f"{asked['redirect_uri']}?{answer}")
            self.end_headers()
        elif path == "/keys":
            self._json({"keys": [self.server.key.as_dict(private=False)]})
        else:
            endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self._json({"issuer": url, **{name: f"{url}/{path}" for name, path in endpoints.items()}})

    def do_POST(self):
        asked, now = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())), int(time.time())
        claims = {
            "iss": self.server.url,
            "aud": "lab",
            "sub": "1",
            "iat": now,
            "exp": now + 600,
            "nonce": asked["code"],
        }
        token = jwt.encode({"alg": "RS256", "kid": "test"}, claims | self.server.claims, self.server.key)
        self._json({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def log_message(self, *_):
        pass

    def _json(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


class PlainStreamlit(Server):
    """`streamlit run app.py`, from a folder whose secrets the function `secrets` writes, given the server's address."""

    def __init__(self, home, secrets):
        self.home, self.port = Path(home), free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.home / "server.log"
        self.secrets = self.home / ".streamlit" / "secrets.toml"
        self.secrets.parent.mkdir(parents=True)
        self.secrets.write_text(secrets(self.url))
        words = [sys.executable, "-m", "streamlit", "run", APP, "--server.headless=true", f"--server.port={self.port}"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(words, env=Command(home).environment, cwd=home, stdout=log, stderr=log)
