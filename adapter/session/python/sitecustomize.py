"""Has numba and CuPy compile the user's own kernels for debugging.

gpu-dap puts this file's folder first on PYTHONPATH, so Python runs it at each start.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # The typing module would slow down the start of every Python.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def is_users_file(path: str) -> bool:
    libraries = ("/site-packages/", "/dist-packages/", os.path.dirname(os.__file__) + "/")
    return os.path.isfile(path) and not any(part in path for part in libraries)


def words_by_line(text: str) -> list[list[str]]:
    """Two texts that differ only by textwrap.dedent or strip give the same."""
    return [line.split() for line in text.strip().split("\n")]


def texts_in(path: str) -> Iterator[tuple[str, int]]:
    """Gives each text of a file that could be a kernel's, with the line of its first word."""
    import ast
    import linecache

    lines = linecache.getlines(path)
    whole = "".join(lines)
    if "__global__" not in whole:
        return
    if not path.endswith(".py"):
        yield whole, next(number for number, line in enumerate(lines, 1) if line.strip())
        return
    for node in ast.walk(ast.parse(whole)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "__global__" in node.value:
            first = node.value.split()[0]
            numbers = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            # The line that opens the string may have the same word before its quote.
            opening = lines[node.lineno - 1].encode()[node.col_offset :].decode()
            holds = (n for n in numbers if first in (opening if n == node.lineno else lines[n - 1]))
            yield node.value, next(holds, node.lineno)


def with_users_lines(source: str) -> str | None:
    """Finds the source in one of the user's modules or in a .cu file beside one, and names that place in it."""
    import glob

    # A module may be a lazy one, which would load at the touch of an attribute.
    files = (object.__getattribute__(each, "__dict__").get("__file__") for each in loaded_modules())
    modules = [os.path.abspath(path) for path in files if isinstance(path, str) and is_users_file(path)]
    beside = {path for each in modules for path in glob.glob(glob.escape(os.path.dirname(each)) + "/*.cu")}
    wanted = words_by_line(source)
    for path in [each for each in modules if each.endswith(".py")] + sorted(beside):
        for text, line in texts_in(path):
            if words_by_line(text) == wanted:
                quoted = path.replace("\\", "\\\\").replace('"', '\\"')
                return f'#line {line} "{quoted}"\n{source.lstrip()}'
    return None


def loaded_modules() -> list[ModuleType]:
    return [each for each in list(sys.modules.values()) if issubclass(type(each), type(sys))]


def prepare_cupy(compiler: Any) -> None:
    """The source and the options are part of the key of CuPy's cache, so its own entries stay as they are."""
    compile_module = compiler._compile_module_with_cache

    def compile_for_debugging(source: str, options: tuple[str, ...] = (), *rest: Any, **named: Any) -> Any:
        placed = with_users_lines(source)
        if placed is not None and not {"-G", "--device-debug"} & set(options):
            options = (*(each for each in options if each not in ("-lineinfo", "--generate-line-info")), "-G")
        return compile_module(placed or source, options, *rest, **named)

    compiler._compile_module_with_cache = compile_for_debugging


def prepare_numba(dispatcher: Any) -> None:
    compiler: Any = sys.modules["numba.cuda.compiler"]
    # Older releases use numba's own compiler, under this name.
    compiler = compiler if hasattr(compiler, "compile_extra") else compiler.compiler
    construct, compile_function = dispatcher.CUDADispatcher.__init__, compiler.compile_extra
    changed: set[Any] = set()

    def construct_for_debugging(self: Any, py_func: Any, targetoptions: Any, *rest: Any, **named: Any) -> None:
        if is_users_file(py_func.__code__.co_filename) and not targetoptions.get("debug"):
            changed.add(py_func)
            targetoptions = {**targetoptions, "debug": True, "opt": False, "lineinfo": False, "lto": False}
        construct(self, py_func, targetoptions, *rest, **named)
        # numba's cache does not tell a debug build from another.
        if py_func in changed:
            self.enable_caching = lambda: None

    # A debug build would otherwise raise an exception where the user's own divides by zero and goes on.
    def compile_with_same_results(*given: Any, **named: Any) -> Any:
        if named.get("func") in changed:
            named["flags"].error_model = "numpy"
        return compile_function(*given, **named)

    dispatcher.CUDADispatcher.__init__ = construct_for_debugging
    compiler.compile_extra = compile_with_same_results


def prepare_numbas_types(debuginfo: Any) -> None:
    """cuda-gdb reads an array's shape from the wrong memory if its data points to the shape's own type, int64."""
    describe = debuginfo.DIBuilder._var_type

    def describe_pointee_apart(self: Any, lltype: Any, *rest: Any, **named: Any) -> Any:
        if str(getattr(lltype, "pointee", "")) != "i64":
            return describe(self, lltype, *rest, **named)
        add = self.module.add_debug_info

        def add_renamed(kind: str, fields: dict[str, Any], *rest: Any, **named: Any) -> Any:
            return add(kind, {**fields, "name": "long"} if fields.get("name") == "int64" else fields, *rest, **named)

        self.module.add_debug_info = add_renamed
        try:
            return describe(self, lltype, *rest, **named)
        finally:
            self.module.add_debug_info = add

    debuginfo.DIBuilder._var_type = describe_pointee_apart


class Preparer:
    """Calls a function on each of some modules, once that has been imported."""

    def __init__(self, functions: dict[str, Callable[[Any], None]]) -> None:
        self.functions = functions
        self.looked_for: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Another finder may ask all the others in its turn, as numba-cuda's does.
        if name not in self.functions or name in self.looked_for:
            return None
        self.looked_for.add(name)
        try:
            spec = next(filter(None, (each.find_spec(name, path, target) for each in sys.meta_path)), None)
        finally:
            self.looked_for.remove(name)
        loader: Any = spec and spec.loader
        if not hasattr(loader, "exec_module"):
            return spec
        execute = loader.exec_module

        def execute_and_prepare(module: ModuleType) -> None:
            execute(module)
            try:
                if module.__name__ == name and name in self.functions:
                    self.functions.pop(name)(module)
            except (AttributeError, KeyError):
                sys.stderr.write(f"gpu-dap does not know this release of {name}. Give its kernels debug options.\n")

        loader.exec_module = execute_and_prepare
        return spec


def run_hidden_sitecustomize() -> None:
    """The system or the user may have a file of this name too."""
    from importlib.machinery import PathFinder

    sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
    if PathFinder.find_spec(__name__) is not None:
        del sys.modules[__name__]
        __import__(__name__)


preparations = {
    "cupy.cuda.compiler": prepare_cupy,
    "numba.cuda.dispatcher": prepare_numba,
    "numba.cuda.debuginfo": prepare_numbas_types,
}
sys.meta_path.insert(0, Preparer(preparations))
run_hidden_sitecustomize()
