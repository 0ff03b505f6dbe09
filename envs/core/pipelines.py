"""Numba's compiler, without the work that our code does not need."""

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

from numba.core import codegen, compiler, compiler_machinery, postproc


class _Passes(compiler_machinery.PassManager):
    """Numba's own describes and audits the code around every pass, for those who write passes."""

    def _runPass(self, _index: int, step: Any, state: Any) -> None:
        step.analysis = self._analysis
        if step.run_pass(state) and compiler_machinery._pass_registry.get(type(step)).mutates_CFG:
            postproc.PostProcessor(state.func_ir).run()


class _Inlined(codegen.JITCodeLibrary):
    """A kernel only ever runs inside its callers, so it needs no machine code of its own, and they optimise it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Lean(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        passes = _Passes("nopython")
        (usual,) = super().define_pipelines()
        passes.passes += usual.passes
        passes.finalize()
        return [passes]


class EntryCompiler(_Lean):
    def compile_extra(self, function: Any) -> Any:
        with _collector_paused():
            result = super().compile_extra(function)
        for kernels in result._find_referenced_environments():  # which hold what a kernel prints
            result.library.codegen.set_env(kernels.env_name, kernels)
        return result


class KernelCompiler(_Lean):
    def __init__(self, typing: Any, target: Any, _library: Any, args: Any, result: Any, flags: Any, named: Any) -> None:
        flags.no_compile = True
        super().__init__(typing, target, _Inlined(target.codegen(), "kernel"), args, result, flags, named)

    def compile_extra(self, function: Any) -> Any:
        result, key = super().compile_extra(function), object().__sizeof__  # Numba wants some unique built-in
        self.state.targetctx.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)
