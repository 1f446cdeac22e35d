"""Acts when a program imports a package that we patch. It is run before eigentile is imported, too."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# With the module that patches each.
PACKAGES = {"numpy": ".of_numpy", "scipy.linalg": ".of_scipy", "torch": ".of_torch"}


class AfterImport:
    """A finder for `sys.meta_path` that calls `action(name)` when one of the packages has been imported."""

    def __init__(self, action: Callable[[str], None]) -> None:
        self._action = action

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in PACKAGES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.origin is not None:
            spec.loader = _ThenAct(spec.loader, self._action)  # type: ignore[assignment]
        return spec


class _ThenAct:
    """Stands in for a loader until the module runs."""

    def __init__(self, loader: Any, action: Callable[[str], None]) -> None:
        self._loader, self._action = loader, action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._action(module.__name__)
