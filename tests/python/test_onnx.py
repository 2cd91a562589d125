"""ONNX models, from files that the onnx package writes."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from agreement import assert_same, sample
from onnx import helper, numpy_helper, parser
from onnx.backend.test.case import node
from onnx.reference import ReferenceEvaluator

import tensmith as ts
from tensmith.onnx import Backend

sys.path.append(str(Path(__file__).parents[2] / "bench" / "models"))
from node_tests import check


def model_of(text, opset=20, **weights):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    return model


def saved(folder, model, **options):
    onnx.save(model, folder / "model.onnx", **options)
    return folder / "model.onnx"


def network():
    """Deep enough that only a check by norm can judge it."""
    random = np.random.default_rng(0)
    shapes = {"w1": (8, 3, 3, 3), "w2": (8, 1, 3, 3), "w3": (8, 8, 1, 1), "w4": (5, 8), "w5": (5, 5), "b": (8,)}
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    return model_of(
        """g (float[batch, 3, side, side] x) => (float[batch, 5] y) {
          c = Conv<pads = [1, 1, 1, 1]>(x, w1, b)
          v = Mul(b, b)
          n = BatchNormalization(c, b, b, b, v)
          r = Relu(n)
          d = Conv<group = 8, auto_pad = "SAME_UPPER">(r, w2)
          e = Conv(d, w3)
          s = Add(e, r)
          m = MaxPool<kernel_shape = [2, 2]>(s)
          p = GlobalAveragePool(m)
          first = Shape<end = 1>(p)
          rest = Constant<value_ints = [-1]>()
          shape = Concat<axis = 0>(first, rest)
          f = Reshape(p, shape)
          g = Gemm<transB = 1>(f, w4)
          y = MatMul(g, w5)
        }""",
        **weights,
    )


def sampled_node_tests():
    """Collecting all of them takes longer than running these."""
    modules = """attention averagepool convtranspose cumsum dequantizelinear gathernd layernormalization lrn maxpool
        onehot pad reducemax resize rotaryembedding scatterelements scatternd slice softmax_cross_entropy_loss split
        trilu"""
    chosen = []
    for name in modules.split():
        start = len(node._NodeTestCases)
        importlib.import_module(f"{node.__name__}.{name}")
        cases = node._NodeTestCases[start:]
        chosen += cases[: len(cases) // 2 + 1 : max(len(cases) // 4, 1)]
    return chosen


def test_a_sample_of_the_node_tests_passes():
    cases, refused = sampled_node_tests(), []
    for case in cases:
        try:
            check(case)
        except ts.InputError as error:
            assert "is not supported" in str(error)
            refused.append(case.name)
    assert len(cases) > 40 and len(refused) <= 4, refused


def test_sizes_come_from_the_settings_or_the_inputs(tmp_path):
    file, x = saved(tmp_path, network()), sample(2, 3, 6, 6, dtype=np.float32)
    (expected,) = ReferenceEvaluator(network()).run(None, {"x": x})
    fixed, flexible = ts.load(f"{file}:batch=2,side=6"), ts.load(file)
    assert fixed.inputs == {"x": (np.float32, x.shape)} == ts.load(file, x="2x3x6x6").inputs
    assert_same(fixed(x=x), {"y": expected}, rtol=1e-4)
    assert_same(flexible(x=x), {"y": expected}, rtol=1e-4)
    assert_same(flexible(x=x[1:]), {"y": expected[1:]}, rtol=1e-4)
    with pytest.raises(ts.InputError, match=r"x\[batch, 3, side, side\].*:batch=1,side=1"):
        flexible.explain()
    with pytest.raises(ts.InputError, match="does not fit the input"):
        ts.load(file, side=7)(x=x)
    with pytest.raises(ts.InputError, match="no size or input called 'seq'"):
        ts.load(file, seq=7)


@pytest.mark.parametrize("size", ["3", "n"])
def test_results_go_to_out_unless_an_input_has_that_name(tmp_path, size):
    def load(name):
        vector = f"float[{size}]"
        return ts.load(saved(tmp_path, model_of(f"g ({vector} {name}) => ({vector} y) {{ y = Neg({name}) }}")))

    x, model = np.arange(3, dtype=np.float32), load("x")
    for wrap in (lambda y: y, lambda y: y, lambda y: (y,)):
        y = np.ones(3, np.float32)
        assert model(x=x, out=wrap(y))["y"] is y
        assert_same(y, -x)
    assert_same(load("out")(out=x)["y"], -x)


def test_the_command_runs_tunes_and_verifies_a_model(tmp_path):
    def command(*arguments):
        words = [sys.executable, "-m", "tensmith", *map(str, arguments), "--json", "--threads", "1"]
        return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)

    file, x = saved(tmp_path, network()), sample(1, 3, 5, 5, dtype=np.float32)
    np.save(tmp_path / "x.npy", x)
    np.savez(tmp_path / "inputs.npz", x=x)
    command("run", file, "--input", f"x={tmp_path / 'x.npy'}", "--output", tmp_path)
    assert_same(np.load(tmp_path / "y.npy"), ReferenceEvaluator(network()).run(None, {"x": x})[0], rtol=1e-4)
    assert command("tune", f"{file}:batch=1,side=5", "--trials", 2)["failed"] == 0
    assert "by norm" in command("verify", file, "--inputs", tmp_path / "inputs.npz")["checks"][-1]["message"]


def test_the_backend_compiles_anew_when_an_input_that_carries_a_shape_changes():
    prepared = Backend.prepare(
        model_of("g (double[6] x, int64[2] shape) => (double[?, ?] y) { y = Reshape(x, shape) }")
    )
    for seed, shape in enumerate([(2, 3), (3, 2), (2, 3)]):
        x = sample(6, seed=seed)
        assert_same(prepared.run([x, np.array(shape)])["y"], x.reshape(shape))
    assert_same(Backend.run_node(helper.make_node("Sub", ["a", "b"], ["c"]), [x, x[:1]])[0], x - x[0])
    assert not Backend.supports_device("CUDA")


def test_functions_and_known_branches_are_inlined():
    model = model_of("""g (double[3] x) => (double[3] y) {
          a = own.Leak<slope = 0.5>(x)
          count = Size(x)
          any = Cast<to = 9>(count)
          y = If(any) <then_branch = t () => (double[3] u) { u = own.Leak(a) },
                       else_branch = e () => (double[3] v) { v = Neg(a) }>
        }
        <domain: "own", opset_import: ["": 20]>
        Leak<slope: float = 0.25>(p) => (q) { q = LeakyRelu<alpha: float = @slope>(p) }""")
    assert_same(Backend.run_model(model, np.array([-8.0, 0, 3]))[0], np.array([-1.0, 0, 3]))


def test_external_weights_are_read_only_from_within_the_folder(tmp_path):
    folder, w = tmp_path / "model", sample(4, 300)
    folder.mkdir()
    model = model_of("g (double[4] x) => (double[300] y) { t = MatMul(x, w) y = Add(t, b) }", w=w, b=w[0])
    file = saved(folder, model, save_as_external_data=True, location="weights")
    assert_same(ts.load(file)(x=w[:, 0])["y"], w[:, 0] @ w + w[0])

    (folder / "weights").rename(tmp_path / "weights")
    (folder / "link").symlink_to(tmp_path / "weights")
    (folder / "short").write_bytes(b"\0" * 100)
    stored = onnx.load(file, load_external_data=False)
    outside = dict.fromkeys(["../weights", str(tmp_path / "weights"), "link", "."], "within the model's folder")
    for location, words in (outside | {"weights": "cannot read its data", "short": "needs 9600 bytes"}).items():
        stored.graph.initializer[0].external_data[0].value = location
        file.write_bytes(stored.SerializeToString())
        with pytest.raises(ts.InputError, match=words):
            ts.load(file)


@pytest.mark.parametrize(
    ("body", "opset", "words"),
    [
        ("a = NonZero(x) b = own.Magic(a) y = Det(b)", 20, "not supported: Det, NonZero, own.Magic$"),
        ("y = Relu<leak = 1>(x)", 20, "Relu 'y': the attribute 'leak' is not supported"),
        ("y = Relu(x, x)", 20, "input 1 is not supported"),
        ("y = Cast<to = 17>(x)", 20, "the dtype float8e4m3fn is not supported"),
        ("y = Cast<to = 11>(x)", 20, "declared as f32, but is f64"),
        ("y = Relu(z)", 20, "nothing computes 'z'"),
        ("y = Softmax<axis = 5>(x)", 20, "axis 5 is out of range"),
        ("y = SoftmaxCrossEntropyLoss(x, x)", 20, "axis 1 is out of range"),
        ("y = Relu(x)", 99, "opset 99 is not supported"),
    ],
)
def test_what_cannot_run_is_refused_by_name(tmp_path, body, opset, words):
    with pytest.raises(ts.InputError, match=words):
        ts.load(saved(tmp_path, model_of(f"g (float[2] x) => (float[2] y) {{ {body} }}", opset)))
