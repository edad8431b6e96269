"""How much of the CPU time falls on the method that computes, and when a rundown is taken unasked."""

import http.client
import threading
import time

import pytest

from support.ports import free_port
from support.waits import callers_of, line_of, place, stacks_of, start_waits
from support.workload import start_workload


@pytest.mark.parametrize("step, method", [("compute:25000:75", "Compute"), ("compute:3000:9", "Compute"),
                                          ("compute:330:1", "Compute"), ("compress:25000:75", "Compress"),
                                          ("compress:3000:9", "Compress")])
def test_a_thread_that_works_a_quarter_of_the_time(sandbox, dotnet, step, method):
    result = stacks_of(start_waits(sandbox, dotnet, step, "idle:20"), "cpu", duration="3s")
    share = callers_of(result)[f"Waits.Work.{method}"]["share"]
    print(f"share {share:.3f}")
    assert share >= 0.9 and result["complete"]


def test_a_service_that_is_mostly_idle(sandbox, dotnet):
    port, done = free_port(), threading.Event()
    service = start_workload(sandbox, dotnet, port, program="Web", launcher=None).ready()

    def ask():
        connection = http.client.HTTPConnection("127.0.0.1", port)
        while not done.wait(0.06):
            connection.request("GET", "/primes/300000")
            connection.getresponse().read()

    # Until its code has tiered up, the compiler rightly has much of a young service's CPU time.
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for _ in range(400):
        connection.request("GET", "/primes/1000")
        connection.getresponse().read()
        time.sleep(0.02)
    connection.close()

    client = threading.Thread(target=ask)
    client.start()
    try:
        time.sleep(2)
        share = callers_of(stacks_of(service, "cpu", duration="3s"))["Primes.Count"]["share"]
    finally:
        done.set()
        client.join()
    print(f"share {share:.3f}")
    assert share >= 0.85  # perf gives it 89 %; the rest is the work of the server and the kernel


def test_a_large_process_is_not_listed_unasked(sandbox, dotnet):
    program = start_waits(sandbox, dotnet, f"methods:{60_000 if dotnet.major == 8 else 220_000}", "storm:5")
    result = stacks_of(program, "jit", duration="1s")
    assert (result["rundown"], result["remedy"], result["complete"]) == (False, "rundown", False)


def test_the_line_of_a_storm_holds_while_the_compiler_of_expressions_tiers_up(sandbox, dotnet):
    """For a while the frame below the caller is DynamicMethod.CreateDelegate."""
    program = start_waits(sandbox, dotnet, "storm:5")
    found = [callers_of(stacks_of(program, "jit", duration="1s")).get("Waits.Work.Storm") for _ in range(6)]
    assert {place(caller) for caller in found if caller} == {line_of("storm")}
