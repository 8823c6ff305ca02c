import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from musclect import RefusedInput
from musclect.networks.device import choose_device, fastest_dtype
from musclect.networks.model import Model
from musclect.networks.predictor import load_predictor
from musclect.networks.settings import PRESETS

TINY = replace(PRESETS["surface", "default"], network=PRESETS["surface", "default"].network | {"widths": [2, 3]})


@pytest.fixture
def a_model_file(tmp_path):
    Model.untrained(TINY).save(tmp_path / "mine.npz")
    return tmp_path / "mine.npz"


def rewrite(path, change):
    arrays = dict(np.load(path))
    metadata = json.loads(str(arrays["metadata"]))
    change(metadata, arrays)
    np.savez(path, **arrays | {"metadata": json.dumps(metadata)})


def test_a_model_comes_back_with_its_settings_and_weights(tmp_path):
    model = Model.untrained(TINY)
    model.save(tmp_path / "mine.npz")
    loaded = Model.load(tmp_path / "mine.npz")
    assert loaded.settings == TINY and loaded.version.startswith("mine-")
    torch.testing.assert_close(loaded.network.state_dict(), model.network.state_dict())


def test_a_file_of_format_1_still_gives_the_same_output():
    predictor = load_predictor("surface", Path(__file__).with_name("format_1.npz"), "cpu")
    logit = predictor(torch.linspace(-200, 200, 128).reshape(2, 8, 8)).muscle_logit
    assert logit.std().item() == pytest.approx(3.962, rel=0.03)


def test_a_newer_format_is_refused(a_model_file):
    rewrite(a_model_file, lambda metadata, _: metadata.update(format_version=99))
    with pytest.raises(RefusedInput, match="newer MuscleCT"):
        Model.load(a_model_file)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:2000]),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(pickle.dumps({})),
        lambda path: torch.save({}, path),
        lambda path: np.savez(path, weights=np.zeros(3)),
        lambda path: np.savez(path, metadata=np.array({}, object)),
        lambda path: rewrite(path, lambda _, arrays: arrays.pop("head.bias")),
        lambda path: rewrite(path, lambda _, arrays: arrays["head.bias"].fill(np.nan)),
        lambda path: rewrite(path, lambda metadata, _: metadata["settings"]["network"].update(widths=[10**6] * 2)),
        lambda path: rewrite(path, lambda metadata, _: metadata["settings"].update(pixel_mm=0)),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(a_model_file, damage):
    damage(a_model_file)
    with pytest.raises(RefusedInput, match="damaged or is not a MuscleCT model"):
        Model.load(a_model_file)


def test_a_missing_file_and_the_other_jobs_model_are_refused(a_model_file):
    with pytest.raises(RefusedInput, match="Cannot open"):
        load_predictor("l3", a_model_file.with_name("absent.npz"))
    with pytest.raises(RefusedInput, match="surface job"):
        load_predictor("l3", a_model_file)


def test_a_model_is_loaded_once_and_again_when_its_file_changes(a_model_file):
    first = load_predictor("surface", a_model_file)
    assert load_predictor("surface", a_model_file) is first
    Model.untrained(TINY).save(a_model_file)
    assert load_predictor("surface", a_model_file).model.version != first.model.version


def test_cuda_is_taken_when_present_and_refused_when_absent(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "cpu")] == ["cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RefusedInput, match="no CUDA GPU"):
        choose_device("cuda")


def test_bf16_is_not_used_on_a_processor_without_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False, raising=False)
    assert fastest_dtype(torch.device("cpu")) == torch.float32
