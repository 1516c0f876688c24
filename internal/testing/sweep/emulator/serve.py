"""Runs moto, one call at a time, with three more routes under /moto-api: describe, copy and exit."""
import functools, gc, json, logging, os, select, signal, sys

from moto.core import responses
from moto.moto_api._internal import mock_random
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

import creating, describe, eks, likeness

moto = DomainDispatcherApplication(create_backend_app)
copies = []
ended = False


def listen():
    return make_server("127.0.0.1", 0, app)


@Request.application
def app(request):
    global ended
    if request.path == "/moto-api/describe":
        return Response(json.dumps(describe.describe()))
    if request.path == "/moto-api/copy":
        copies.append(listen())
        return Response(str(copies[-1].port))
    if request.path == "/moto-api/exit":
        ended = True
        return Response()
    if request.path == "/moto-api/reset":
        describe.forget()
        creating.young.clear()
    with creating.call(by_engine="X-Sweep-Stranger" not in request.headers) as replied:
        response = eks.answer(request) or Response.from_app(moto, request.environ, buffered=True)
        if not creating.young:
            response.headers["X-Sweep-Steady"] = "true"  # The proxy may give this reply again.
        replied(response.get_data())
    return response


def serve(server):
    # Every copy inherits standard input, so all end with the sweep, however that ends.
    while not ended and sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
        server.handle_request()
        if copies:
            server = fork(server, copies.pop())


def fork(server, copy):
    """A copy of the process has the whole account, and all that moto has loaded, for next to nothing."""
    gc.freeze()
    if os.fork():
        copy.server_close()
        return server
    server.server_close()
    mock_random.seed()
    return copy


# moto works these out for every call, and loads a thousand images that each description would go through.
moto.get_backend_for_host = functools.cache(moto.get_backend_for_host)
responses.method_names_from_class = functools.cache(responses.method_names_from_class)
os.environ["MOTO_AMIS_PATH"] = "only those that it has loaded"

likeness.install()
eks.install()
creating.install()
logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
first = listen()
print(first.port, flush=True)
serve(first)
os._exit(0)
