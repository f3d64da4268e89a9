"""Prints the fields of harness.Interpreter."""
import json
import os
import sys
import sysconfig

setting = sysconfig.get_config_var
archive = os.path.join(setting("LIBPL"), setting("LIBRARY"))
system_libraries = " ".join(setting(name) or "" for name in ("MODLIBS", "LIBS", "SYSLIBS")).split()
print(json.dumps({
    "version": sys.version_info[:2],
    "library": os.path.join(setting("LIBDIR"), f"libpython{setting('LDVERSION')}.so.1.0"),
    "include_folders": [sysconfig.get_path("include")],
    "static_link_words": [archive, *(word for word in system_libraries if word.startswith("-l"))]
    if os.path.exists(archive) else [],
    "has_lock": not setting("Py_GIL_DISABLED"),
    "has_jit": "--enable-experimental-jit" in setting("CONFIG_ARGS"),
    "home": sys.prefix,
    "script_folders": [],
}))
