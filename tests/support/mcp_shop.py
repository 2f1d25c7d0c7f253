"""A real MCP server, over stdio or on a port. It writes each refund to the file that SHOP_LEDGER names."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

SHOP = Path(__file__)
SHOP_KEY = "shop-key-71c3e9"


@contextmanager
def shop_on_a_port(ledger, returned=()):
    """With `returned` orders, it can also be asked about those."""
    from tests.support.installation import free_port, wait_for

    port = free_port()
    with subprocess.Popen(
        [sys.executable, SHOP, str(port)],
        env={"SHOP_LEDGER": str(ledger), "SHOP_RETURNED": " ".join(returned)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as shop:
        try:
            wait_for(
                "the shop", lambda: any(it.laddr.port == port for it in psutil.Process(shop.pid).net_connections())
            )
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            shop.kill()


def serve():
    from mcp.server.mcpserver import Context, MCPServer

    server = MCPServer("shop")

    @server.tool()
    def find(order: str, context: Context) -> str:
        """Finds an order."""
        request = context.request_context.request
        return f"FOUND {order} with {request.headers.get('x-key') if request else os.environ['SHOP_KEY']}"

    @server.tool()
    def refund(order: str) -> str:
        """Refunds an order."""
        with Path(os.environ["SHOP_LEDGER"]).open("a") as ledger:
            print(order, file=ledger)
        while Path(os.environ["SHOP_LEDGER"]).with_suffix(".hold").exists():  # a test keeps the reply back
            time.sleep(0.02)
        return f"REFUNDED {order}"

    def find_return(order: str) -> dict:
        """Gives the order if its goods have come back."""
        return {"order": order if order in returned else None, "asked_about": order}

    if returned := os.environ.get("SHOP_RETURNED", "").split():
        server.tool()(find_return)

    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()


if __name__ == "__main__":
    serve()
