"""A Modbus TCP server on this computer only, for the demo plant and the benchmarks."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from engine.live.modbus.client import Registers

LOOPBACK = "127.0.0.1"


class LoopbackServer:
    """Serves each unit id's registers as holding registers, from offset 0. `delay` holds every reply back."""

    def __init__(self, units: Mapping[int, Callable[[], Registers]]) -> None:
        self.port, self.delay = 0, 0.0
        self._units = units
        self._server: ModbusTcpServer | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="Modbus server", daemon=True)
        self._thread.start()
        self.listen(True)

    def listen(self, on: bool) -> None:
        """Switching it off drops its connections. It comes back on the same port."""
        self._wait_for(self._start() if on else self._stop())

    def close(self) -> None:
        self.listen(False)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait_for(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self) -> None:
        if self._server is None:
            server = ModbusTcpServer(list(map(self._device, self._units)), address=(LOOPBACK, self.port))
            await server.serve_forever(background=True)
            self._server, self.port = server, server.transport.sockets[0].getsockname()[1]  # type: ignore[attr-defined]

    async def _stop(self) -> None:
        if server := self._server:
            self._server = None
            await server.shutdown()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

    def _device(self, unit: int) -> SimDevice:
        async def refresh(
            function: int, _start: int, address: int, count: int, registers: list[int], _written: Any
        ) -> None:
            if self.delay:
                await asyncio.sleep(self.delay)
            if function == 3:
                registers[address : address + count] = self._units[unit]()[address : address + count].tolist()

        def table(count: int, kind: DataType) -> list[SimData]:
            return [SimData(0, count, False if kind == DataType.BITS else 0, kind, readonly=True)]

        holding = table(len(self._units[unit]()), DataType.REGISTERS)
        tables = table(1, DataType.BITS), table(1, DataType.BITS), holding, [SimData(0)]
        return SimDevice(unit, tables, action=refresh)
