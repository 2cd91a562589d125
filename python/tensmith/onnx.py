"""ONNX's interface for backends. It needs the `onnx` package, which `import tensmith` does not load."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from . import _core
from ._errors import InputError
from ._model import load

__all__ = ["Backend", "BackendRep"]


class BackendRep(base.BackendRep):  # type: ignore[misc, unused-ignore]
    """A model that is compiled for each shape of its inputs, and for each value of those that carry shapes or axes."""

    def __init__(self, model: onnx.ModelProto, **options: Any) -> None:
        self._folder = _core.ScratchFolder()  # it lasts as long as this object
        file = self._folder.__enter__() / "model.onnx"
        file.write_bytes(model.SerializeToString())
        self.model = load(file, **options)
        weights = {tensor.name for tensor in model.graph.initializer}
        self._inputs = [value.name for value in model.graph.input if value.name not in weights]
        self._outputs = base.namedtupledict("Outputs", [value.name for value in model.graph.output])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes the inputs in a list or by name. The outputs can be indexed either way."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, (list, tuple)) else [inputs]
            if len(values) != len(self._inputs):
                raise InputError(f"the model takes the inputs {self._inputs}, but got {len(values)}")
            inputs = dict(zip(self._inputs, values, strict=True))
        results = self.model(**{name: np.asarray(value) for name, value in inputs.items()})
        outputs: tuple[Any, ...] = self._outputs(*results.values())
        return outputs


class Backend(base.Backend):  # type: ignore[misc, unused-ignore]
    """`prepare` takes the keywords of `ts.load`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            cls.prepare(model, device, **kwargs)
        except InputError:
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        if not cls.supports_device(device):
            raise InputError(f"models run on the CPU only, not on {device}")
        return BackendRep(model, **kwargs)

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        names = [name for name in node.input if name]
        arrays = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        helper = onnx.helper
        types = {name: helper.np_dtype_to_tensor_dtype(np.asarray(array).dtype) for name, array in arrays.items()}
        graph = helper.make_graph(
            [node],
            "node",
            [helper.make_tensor_value_info(name, element, None) for name, element in types.items()],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        opset = helper.make_opsetid("", kwargs.pop("opset_version", onnx.defs.onnx_opset_version()))
        return cls.prepare(helper.make_model(graph, opset_imports=[opset]), device, **kwargs).run(arrays)
