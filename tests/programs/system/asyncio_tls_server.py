"""An asyncio TLS server answers nobody until 200 clients are connected at once."""

import asyncio
import ssl
import sys
import tempfile

sys.path.append(sys.path[0] + "/../..")
from certificate import self_signed  # noqa: E402

CLIENTS = 200


async def main(certificate):
    server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server_context.load_cert_chain(certificate)
    client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client_context.load_verify_locations(certificate)
    everyone = asyncio.Barrier(CLIENTS)

    async def serve(reader, writer):
        line = await reader.readline()
        await everyone.wait()
        writer.write(line.upper() * 1000)
        await writer.drain()
        writer.close()
        await writer.wait_closed()

    async def ask(address, number):
        reader, writer = await asyncio.open_connection(*address, ssl=client_context, server_hostname="localhost")
        writer.write(b"client %d\n" % number)
        answer = await reader.read()
        writer.close()
        await writer.wait_closed()
        return answer == b"CLIENT %d\n" % number * 1000

    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=server_context, backlog=CLIENTS) as server:
        address = server.sockets[0].getsockname()
        print(sum(await asyncio.gather(*(ask(address, number) for number in range(CLIENTS)))), "right answers")


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(self_signed(folder)))
