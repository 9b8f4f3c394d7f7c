"""A client of Streamlit's websocket protocol, for load tests.

With forty instances of Chromium, the browsers and not the server would determine the latency.
"""

import time

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.harness.chromium import is_run_finished


class WebSocketClient:
    """One session on `page`. Each action returns its latency in seconds.

    `elements` holds the elements of the latest run, each with the ID of its fragment.
    """

    def __init__(self, address, page):
        self.address, self.page = address, page
        self.elements = []

    async def open(self):
        """Connect, and run the page."""
        start_time = time.perf_counter()
        url = f"{self.address.replace('http', 'ws')}/_stcore/stream"
        self._socket = await connect(url, max_size=None, compression=None, proxy=None)
        await self._request_rerun(BackMsg())
        return time.perf_counter() - start_time

    async def close(self):
        await self._socket.close()

    async def move_slider(self, position_index):
        """Move the first slider to non-default position `position_index`, modulo their number."""
        slider, fragment_id = self.list_elements("slider")[0]
        message = BackMsg()
        message.rerun_script.fragment_id = fragment_id
        state = message.rerun_script.widget_states.widgets.add(id=slider.id)
        step_count = round((slider.max - slider.min) / slider.step)
        values = [round(slider.min + step * slider.step, 6) for step in range(step_count + 1)]
        values.remove(round(slider.default[0], 6))
        value = values[position_index % len(values)]
        if slider.options:
            state.string_array_value.data.append(slider.options[int(value)])
        else:
            state.double_array_value.data.append(value)
        return await self._request_rerun(message)

    async def click_button(self, label):
        """Click the first button whose label starts with `label`."""
        button = next(
            button for button, _ in self.list_elements("button") if button.label.startswith(label)
        )
        message = BackMsg()
        message.rerun_script.widget_states.widgets.add(id=button.id, trigger_value=True)
        return await self._request_rerun(message)

    async def rerun_page(self):
        return await self._request_rerun(BackMsg())

    def list_elements(self, kind):
        """List the elements of the protobuf field `kind`, each with its fragment's ID."""
        return [
            (getattr(element, kind), fragment_id)
            for element, fragment_id in self.elements
            if element.HasField(kind)
        ]

    async def _request_rerun(self, request):
        request.rerun_script.page_name = self.page
        self.elements, start_time = [], time.perf_counter()
        await self._socket.send(request.SerializeToString())
        while not is_run_finished(message := ForwardMsg.FromString(await self._socket.recv())):
            if message.delta.HasField("new_element"):
                self.elements.append((message.delta.new_element, message.delta.fragment_id))
        return time.perf_counter() - start_time
