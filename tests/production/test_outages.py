import resource
import socket
import threading
from contextlib import closing, suppress

import pytest
from sqlalchemy import make_url

from tests.production.servers import metric, upload, uploading, whole_cases
from tests.receivers import eventually
from tests.samples import picture, post_case


class Cable:
    """Carries TCP to the database until it is pulled."""

    def __init__(self, host, port):
        self._target, self._sockets, self.plugged = (host, port), [], True
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._sockets += [near, far]
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and self.plugged:
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def pull(self):
        self.plugged = False
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.pull()
        self._listener.shutdown(socket.SHUT_RDWR)
        for end in (self._listener, *self._sockets):
            end.close()


def refusal(response):
    assert (response.status_code, response.headers["Retry-After"]) == (503, "2"), response.text
    return response.json()["code"]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_server_outlives_its_database_going_away(start_server, clinic, key, database_url):
    url = make_url(database_url)
    with closing(Cable(url.host, url.port or 5432)) as cable:
        through_cable = url.set(host="127.0.0.1", port=cable.port).render_as_string(hide_password=False)
        server = start_server(database_url=through_cable)
        with server.client(key) as client:
            with uploading(server, key, uploaders=4) as load:
                load.wait_for(4)
                cable.pull()
                assert refusal(upload(client, "during")) == "database_unavailable"
                assert refusal(client.get("/health/ready")) == "database_unavailable"
                assert client.get("/health/live").status_code == 200
                assert client.get("/cases").status_code == 503
                assert metric(server, 'lesionwise_up{part="database"}') == 0
                eventually(lambda: len(load.answers) > len(load.saved) + 4)
                cable.plugged = True
                load.wait_for(4)
            assert {answer.status_code for answer in load.answers.values()} == {201, 503}
            assert load.saved <= set(whole_cases(clinic))
            assert client.get("/health/ready").status_code == 200
            assert {upload(client, name).status_code for name in load.answers} == {201}
        assert whole_cases(clinic) == sorted(load.answers)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_full_disk_refuses_uploads_until_there_is_room_again(start_server, clinic, key):
    server = start_server()

    def allow_files_of(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with server.client(key) as client:
        assert upload(client, "before").status_code == 201
        allow_files_of(len(picture()) // 2)
        assert refusal(upload(client, "no room for the image")) == "image_store_unavailable"
        allow_files_of(len(picture()) + 100)  # the write-ahead log is already longer
        assert refusal(upload(client, "no room for the rows")) == "database_unavailable"
        assert refusal(post_case(client, image=picture().ljust(2**19))) == "image_store_unavailable"
        too_large_to_wait_in_memory = picture().ljust(2**21)
        assert refusal(post_case(client, image=too_large_to_wait_in_memory)) == "disk_full"
        assert whole_cases(clinic) == ["before"]
        allow_files_of(resource.RLIM_INFINITY)
        assert upload(client, "no room for the rows").status_code == 201
    assert whole_cases(clinic) == ["before", "no room for the rows"]
    with clinic.db.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").all() == [("ok",)]
