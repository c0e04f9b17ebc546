import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import REMOVE
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.includes import ConfigDocument, Source


def load(**texts):
    return ConfigDocument.load("/c/main", lambda file: Source.parse(file, texts[file.removeprefix("/c/")]))


def changes(config, edits):
    sources = config.edit(edits).sources.items()
    return {file.removeprefix("/c/"): source.text for file, source in sources if source != config.sources[file]}


def test_files_merge_in_order_with_siblings_on_top():
    config = load(main="{$include: ['a', './b'], x: {k: 3, l: [3]}}", a="{x: {k: 1, l: [1]}, y: 1}", b="{x: {l: [2]}}")
    assert config.value == {"x": {"k": 3, "l": [1, 2, 3]}, "y": 1}


def test_the_file_that_decides_a_value_gets_the_edit():
    config = load(main="{$include: ['a', 'b'], z: 0}", a="{x: 1, y: 1}", b="{x: 2}")
    assert changes(config, {("x",): 5}) == {"b": "{x: 5}"}
    assert changes(config, {("y",): 5}) == {"a": "{x: 1, y: 5}"}
    assert changes(config, {("w",): 5}) == {"main": "{$include: ['a', 'b'], z: 0, w: 5}"}


def test_a_removal_or_a_new_list_reaches_every_file_that_adds_to_the_value():
    config = load(main="{$include: 'a', l: [2], k: 2}", a="{l: [1], k: 1}")
    assert config.edit({("l",): [9], ("k",): REMOVE}).value == {"l": [9]}


def test_an_item_of_a_joined_list_is_edited_in_its_own_file():
    config = load(main="{$include: 'a', l: [{$include: 'b'}]}", a="{l: [{}]}", b="{id: 'b'}")
    assert changes(config, {("l", 1, "k"): 1}) == {"b": "{id: 'b', k: 1}"}


def test_an_edit_that_would_reach_a_second_place_is_refused():
    config = load(main="{a: {$include: 'both'}, b: {$include: 'both'}}", both="{mode: 'all'}")
    with pytest.raises(SandboxError, match="would change other settings too"):
        config.edit({("a", "mode"): "off"})


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"main": "{$include: 'a'}", "a": "{$include: 'main'}"}, "circle"),
        ({"main": "{$include: 5}"}, "must be a path"),
        ({"main": "{$include: 'a', k: 1}", "a": "[]"}, "Make it an object"),
        ({"main": "{$include: 'a'}", "a": "\n{oops"}, "/c/a, line 2"),
        ({"main": "[]"}, "must be an object"),
        ({"main": "{a:" * 60 + "{$include: 'a'}" + "}" * 60, "a": "[" * 60 + "]" * 60}, "levels deep"),
        (
            {"main": "{$include: 'f0'}", "f9": "{}"}
            | {f"f{n}": f"{{$include: {[f'f{n + 1}'] * 9}}}" for n in range(9)},
            "inclusions",
        ),
    ],
)
def test_bad_includes_are_refused(texts, message):
    with pytest.raises(SandboxError, match=message):
        load(**texts)
