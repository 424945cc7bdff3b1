"""check_wheel.py WHEEL [NAME...]: the wheel has fdiv's licence, that of each shared library in it,
and that of each NAME, which is compiled in."""

import re
import sys
from zipfile import ZipFile

wheel, *compiled_in = sys.argv[1:]
with ZipFile(wheel) as archive:
    files = [entry.filename for entry in archive.infolist() if entry.file_size]
matches = (re.search(r"/([^/.-]+)[^/]*\.(so(\.[0-9.]+)?|dylib|dll)$", file) for file in files)
libraries = {match[1] for match in matches if match}
if "libfdiv" not in libraries:
    sys.exit(f"{wheel} lacks the library")
others = sorted(libraries - {"libfdiv", "libfdiv_command"} | {*compiled_in})
for place in ["LICENSE", *(f"{name}/" for name in others)]:
    if not any(f".dist-info/licenses/{place}" in file for file in files):
        sys.exit(f"{wheel} lacks licenses/{place}")
print("ok: the licences of", ", ".join(["fdiv", *others]))
