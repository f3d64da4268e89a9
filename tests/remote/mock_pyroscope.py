#!/usr/bin/env python3
"""A stand-in for Pyroscope's /ingest on loopback, which enforces its documented rules and default limits.

It prints "port N", and then for each request these lines, with tabs between the fields:

    request STATUS NAME TYPE TIME_NANOS SAMPLES BYTES REASON
    header NAME: VALUE
    sample STACK LABELS VALUE...          (only for status 200)
    end
"""

import argparse
import gzip
import re
import ssl
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Refusal(Exception):
    pass


def require(condition, status, reason):
    if not condition:
        raise Refusal(status, reason)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift += 7
        at += 1
        if data[at - 1] < 128:
            return value, at


def packed(data):
    values, at = [], 0
    while at < len(data):
        value, at = varint(data, at)
        values.append(value)
    return values


class Message:
    def __init__(self, data):
        self.fields = {}
        at = 0
        while at < len(data):
            key, at = varint(data, at)
            require(key & 7 in (0, 2), 422, "wire type")
            value, at = varint(data, at)
            if key & 7 == 2:
                value, at = data[at : at + value], at + value
            self.fields.setdefault(key >> 3, []).append(value)

    def all(self, field):
        return self.fields.get(field, [])

    def one(self, field):
        return self.fields.get(field, [0])[-1]

    def messages(self, field):
        return [Message(data) for data in self.all(field)]


def parse_name(name):
    match = re.fullmatch(r"([A-Za-z0-9_./-]+)(?:\{([^}]*)\})?", name)
    require(match, 400, "bad name")
    labels = [pair.partition("=") for pair in match[2].split(",")] if match[2] else []
    require(all(re.fullmatch(r"[A-Za-z0-9_.]+", key) and value for key, _, value in labels), 400, "bad label")
    return {key: value for key, _, value in labels}


def decode(data, series_labels):
    """Gives the type, the time and the samples of a profile."""
    require(len(data) <= 2_000_000, 429, "more than the rate limiter's burst")
    profile = Message(data)
    strings = [text.decode() for text in profile.all(6)]
    require(strings[0] == "", 422, "the first string is not empty")
    types = [strings[kind.one(1)] for kind in profile.messages(1)]
    require(types and not any("-" in name for name in types), 422, "bad sample type")
    require(-3600 < profile.one(9) / 1e9 - time.time() < 600, 422, "too old or too new")
    require(len(profile.all(2)) <= 16_000, 422, "too many samples")
    mappings = {0} | {mapping.one(1) for mapping in profile.messages(3)}
    functions = {function.one(1): strings[function.one(2)] for function in profile.messages(5)}
    locations = {}
    for location in profile.messages(4):
        require(location.one(2) in mappings and location.one(1) not in locations, 422, "bad location")
        locations[location.one(1)] = [functions[line.one(1)] for line in location.messages(4)]
    samples = []
    for sample in profile.messages(2):
        stack, values = packed(sample.one(1)), packed(sample.one(2))
        labels = [(strings[label.one(1)], strings[label.one(2)]) for label in sample.messages(3)]
        require(len(values) == len(types), 422, "the values do not match the types")
        require(len(stack) <= 1000, 422, "a real server would cut this stack")
        require(len(labels) + len(series_labels) + 3 <= 30, 422, "too many labels")
        require(len({key.replace(".", "_") for key, _ in labels}) == len(labels), 422, "a label is repeated")
        for key, value in labels:
            require(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]{0,1023}", key), 422, "bad label name")
            require(len(value.encode()) <= 2048, 422, "a label's value is too long")
        names = [name for location in stack for name in locations[location]]
        samples.append((";".join(reversed(names)), ",".join(map("=".join, labels)), *values))
    return types[-1], profile.one(9), samples


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True))
        with lock:
            script = options.answers.pop(0) if len(options.answers) > 1 else options.answers[0]
        answer, _, retry_after = script.partition(":")
        status, reason, kind, time_nanos, samples, data = 200, "", "", 0, [], b""
        try:
            require(answer != "hang", 0, "")
            # Like a careless proxy, it quotes the request.
            require(answer == "200", int(answer), f"refused \x1b[1m{self.headers['Authorization']}")
            require(url.path in ("/ingest", "/pyroscope/ingest"), 404, "not found")
            require(query.keys() == {"name", "from", "until", "format", "spyName"}, 400, "bad parameters")
            require(query["format"] == "pprof" and int(query["from"]) < int(query["until"]), 422, "bad format or time")
            data = gzip.decompress(body)
            kind, time_nanos, samples = decode(data, parse_name(query["name"]))
            require(samples, 422, "a real server would take an empty profile, which is a waste")
        except Refusal as refusal:
            status, reason = refusal.args
        except (LookupError, OSError, TypeError, ValueError) as error:
            status, reason = 422, repr(error)
        lines = [("request", status, query.get("name"), kind, time_nanos, len(samples), len(data), reason)]
        lines += [("header", f"{name}: {value}") for name, value in self.headers.items()]
        lines += [("sample", *sample) for sample in samples]
        with lock:
            print("".join("\t".join(map(str, line)) + "\n" for line in lines) + "end", flush=True)
        if status == 0:
            threading.Event().wait()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reason.encode())))
        if retry_after:
            self.send_header("Retry-After", retry_after)
        if status // 100 == 3:
            self.send_header("Location", self.path)
        self.end_headers()
        if reason:
            self.wfile.write(reason.encode())


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--certificate", help="a PEM file with a key and its certificate, for TLS")
parser.add_argument("--port", type=int, default=0)
parser.add_argument("answers", nargs="*", default=["200"], help="STATUS[:RETRY_AFTER] or hang, in turn; the last stays")
options = parser.parse_args()
lock = threading.Lock()
server = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
if options.certificate:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options.certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
print("port", server.socket.getsockname()[1], flush=True)
server.serve_forever()
