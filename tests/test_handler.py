import asyncio
import gc
import threading
import weakref

import pytest
from asgiref.testing import ApplicationCommunicator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import include, path
from django.utils import timezone

from crewroom.downloads import Download
from crewroom.handler import Django

pytestmark = [pytest.mark.urls(__name__), pytest.mark.django_db(transaction=True)]
made_in, left_behind, ended = [], [], threading.Event()


def endless(request):
    def chunks():
        try:
            while True:
                made_in.append(threading.get_ident())
                yield b"row\n"
        finally:
            ended.set()

    return Download(chunks(), name="rows.csv", content_type="text/csv")


def zone(request):
    before = timezone.get_current_timezone_name()
    timezone.activate("Asia/Tokyo")
    return HttpResponse(before)


class Row:
    pass


def page(request):
    row = Row()
    left_behind.extend(map(weakref.ref, (row, request)))
    return render(request, "problem.html", {"title": "A page", "message": row})


urlpatterns = [path("endless", endless), path("zone", zone), path("page", page), path("", include("crewroom.urls"))]


async def ask_for(address):
    scope = {"type": "http", "method": "GET", "path": address, "headers": [(b"host", b"localhost")]}
    client = ApplicationCommunicator(Django(), scope)
    await client.send_input({"type": "http.request"})
    assert (await client.receive_output(10))["status"] == 200
    return client


async def test_a_download_is_made_in_one_thread_and_ends_when_its_client_leaves():
    client = await ask_for("/endless")
    for _ in range(3):
        assert (await client.receive_output(10))["body"] == b"row\n"

    await client.send_input({"type": "http.disconnect"})

    await asyncio.wait_for(client.future, 10)
    assert ended.is_set()
    assert len(set(made_in)) == 1


async def test_a_request_leaves_nothing_to_the_next_in_its_thread():
    for _ in range(20):
        assert (await (await ask_for("/zone")).receive_output(10))["body"] == b"UTC"


async def test_a_page_leaves_nothing_for_the_garbage_collector():
    await (await ask_for("/page")).wait(10)  # loading its templates does
    left_behind.clear()
    gc.disable()
    try:
        await (await ask_for("/page")).wait(10)

        assert [reference() for reference in left_behind] == [None, None]
    finally:
        gc.enable()
