"""Run a command, and write its seconds and peak kilobytes to a file: measure.py FILE COMMAND...

Linux starts a child's peak memory at its parent's size, so the parent must be as small as this.
"""

import os
import sys
import time

start_time = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as usage_file:  # noqa: PTH123
    print(time.perf_counter() - start_time, usage.ru_maxrss, file=usage_file)
sys.exit(os.waitstatus_to_exitcode(status))
